package guard

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/slidinglog"
)

// Outcome is how an allowed attempt went.
type Outcome string

// The outcomes.
const (
	// Success gives back this attempt, and the earlier failures with exactly the same name from the same
	// address. It earns a device token.
	Success Outcome = "success"
	// Failure leaves the attempt counted. Whatever the client's input caused is a failure.
	Failure Outcome = "failure"
	// Error means that the backend failed and the password was never judged. It gives back this attempt alone.
	Error Outcome = "error"
)

// Report tells how an allowed attempt went.
type Report struct {
	// Attempt is the one that was checked, unchanged.
	Attempt   Attempt
	AttemptID uuid.UUID
	Outcome   Outcome
	// Account is the application's own id for the user who succeeded, which ties the tokens of her
	// spellings together. Default: the account of the attempt's token, or else her exact name.
	Account string
	// PasswordDigest is any digest of a failure's password. A failure is given back if one that still
	// counts, for the same name and address, had the same. Only 16 keyed bits of it are stored.
	PasswordDigest string
}

// Receipt is the answer to a report.
type Receipt struct {
	// DeviceToken is for the client to keep and send with its later attempts. It is empty unless the
	// report was the first success of an attempt that still counted, and the policy trusts devices.
	DeviceToken string
	// Degraded is whether the report did not reach Redis.
	Degraded bool
}

// Report gives back what the outcome earns. Repeating a report is harmless.
func (g *Guard) Report(ctx context.Context, report Report) (Receipt, error) {
	r, settlement, err := g.describeReport(report)
	if err != nil {
		return Receipt{}, err
	}
	if reported := g.config.Hooks.Reported; reported != nil {
		reported(r.realm.name, report.Outcome)
	}
	ticket := ticket(report.AttemptID)
	changesNothing := report.Outcome == Failure && settlement.Password == 0 && r.realm.policy.Breaker == nil
	if changesNothing || !ticket.isWellFormed() {
		return Receipt{}, nil
	}

	result, degraded, err := g.settle(ctx, r, ticket, settlement)
	receipt := Receipt{Degraded: degraded}
	if result.Earned && report.Outcome == Success {
		receipt.DeviceToken = g.earnedToken(r, result.Generation)
	}
	return receipt, err
}

func (g *Guard) describeReport(report Report) (*request, slidinglog.Report, error) {
	var settlement slidinglog.Report
	r, err := g.describeLogin(report.Attempt)
	if err != nil {
		return nil, settlement, err
	}
	digests, ticket := &r.query.Digests, ticket(report.AttemptID)

	switch report.Outcome {
	case Success:
		settlement.Outcome = slidinglog.Success
	case Error:
		settlement.Outcome = slidinglog.Error
	case Failure:
		settlement.Outcome = slidinglog.Failure
		if !isBlank(report.PasswordDigest) && !ticket.has(wasCrowded) {
			digest := g.digester.Text(dimensions.ForPassword, string(digests[dimensions.Origin][:]), report.PasswordDigest)
			settlement.Password = max(binary.BigEndian.Uint16(digest[:]), 1)
		}
	default:
		return nil, settlement, autherrors.Invalid(fmt.Sprintf(`The "outcome" must be success, failure or error, not %.32q.`, report.Outcome))
	}

	if ticket.isWellFormed() && ticket.has(wasTrusted) && r.realm.policy.Trusted != nil {
		token, ok := g.readToken(r)
		if !ok {
			return nil, settlement, autherrors.Invalid(`This attempt was checked with a "device_token": its report must repeat that token and the "user".`)
		}
		r.trust(token)
	}
	if report.Outcome == Success && (r.query.Track == slidinglog.Stranger || !isBlank(report.Account)) {
		if digests[dimensions.Owner], err = g.account(r, report.Account); err != nil {
			return nil, settlement, err
		}
	}
	return r, settlement, checkLength("password_digest", report.PasswordDigest)
}

// settle takes a report to the store that made the decision.
func (g *Guard) settle(ctx context.Context, r *request, ticket ticket, report slidinglog.Report) (receipt slidinglog.Receipt, degraded bool, err error) {
	table := r.realm.table
	if degraded = ticket.has(wasDegraded); degraded {
		table = r.realm.fallback
	}
	if table == nil {
		return receipt, true, nil
	}
	if !ticket.has(wasTrusted) {
		r.query.Track = slidinglog.Stranger
	}
	r.query.ID = ticket.mark()
	report.CheckedAt, report.Turn, report.IsProbe = ticket.checkedAt(), ticket.turn(), ticket.has(wasProbe)

	receipt, err = table.Report(ctx, &r.query, report)
	if err = g.explain(ctx, err); g.ridesOut(err) {
		// The login goes on, and its attempt stays counted until the next success gives it back.
		return receipt, true, nil
	}
	if receipt.BreakerOpened {
		g.events.announce(Event{Kind: BreakerOpened, Realm: r.realm.name})
	} else if receipt.BreakerClosed {
		g.events.announce(Event{Kind: BreakerClosed, Realm: r.realm.name})
	}
	return receipt, degraded, err
}

// earnedToken renews the request's token, or issues a new one in the account's present generation.
func (g *Guard) earnedToken(r *request, generation uint32) string {
	owner := r.query.Digests[dimensions.Owner]
	if r.query.Track == slidinglog.Stranger || r.token.account != owner {
		return g.issueToken(r, deviceToken{account: owner, generation: generation})
	}
	if generation != 0 && generation != r.token.generation {
		return ""
	}
	return g.issueToken(r, r.token)
}
