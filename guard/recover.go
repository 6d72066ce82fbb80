package guard

import (
	"context"

	"github.com/authguard/authguard/dimensions"
)

// Recovery names a user who has just reset her password.
type Recovery struct {
	// User is her name, exactly as she logs in with it. Required.
	User string
	// Account is the id that her successes were reported with. Default: User.
	Account       string
	Tenant, Realm string
}

// Recover lets the owner in after a password reset, even while the guessing goes on. In one realm, it
// revokes her account's tokens, gives back the user and user_ip failures made under exactly her name,
// and returns a new device token, which is empty if the policy trusts no devices.
//
// A revocation must reach every instance, so during an outage the error is store_unavailable in every mode.
func (g *Guard) Recover(ctx context.Context, recovery Recovery) (string, error) {
	if recovery.User == "" {
		return "", errNoUser()
	}
	r, err := g.describe(Attempt{User: recovery.User, Tenant: recovery.Tenant, Realm: recovery.Realm})
	if err != nil {
		return "", err
	}
	account, err := g.account(r, recovery.Account)
	if err != nil {
		return "", err
	}
	ticket := newTicket()
	r.query.ID, r.query.Digests[dimensions.Account], r.query.Digests[dimensions.Owner] = ticket.mark(), account, account

	if err := r.realm.table.Recover(ctx, &r.query); err != nil {
		return "", g.explain(ctx, err)
	}
	if r.realm.fallback != nil {
		g.outage.rememberRecovery(r)
		// What the revoked tokens spent must not meet the new one in an outage.
		trusted := dimensions.Digests{dimensions.Account: account}
		g.outage.refusals.forget(r.realm, &trusted)
		_ = r.realm.fallback.Reset(ctx, trusted) // It fails only if the caller has left or the guard is closed.
	}
	return g.issueToken(r, deviceToken{account: account, generation: r.query.ID}), nil
}
