package guard

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/slidinglog"
)

// Check decides whether the attempt may go ahead and, if so, counts it. Follow an allowed attempt
// with [Guard.Report]: without one, a good login stays counted as a failure.
//
// It returns within the timeout, plus the attempt's turn in any leaky bucket.
func (g *Guard) Check(ctx context.Context, attempt Attempt) (Decision, error) {
	var began time.Time
	checked := g.config.Hooks.Checked
	if checked != nil {
		began = time.Now()
	}
	r, err := g.describeLogin(attempt)
	if err != nil {
		return Decision{}, err
	}
	g.weighToken(r)

	decision, turn, err := g.decide(ctx, r)
	g.tally(r, decision.Result(), decision.Dimension, decision.Rule)
	if checked != nil {
		checked(r.realm.name, decision, err, time.Since(began))
	}
	// A driven clock does not move while its driver is kept waiting.
	if turn > 0 && g.config.Clock == nil {
		if err := g.waitTurn(ctx, r, ticket(decision.AttemptID), turn); err != nil {
			return Decision{}, err
		}
	}
	return decision, err
}

// decide also returns how long an allowed attempt must wait its turn.
func (g *Guard) decide(ctx context.Context, r *request) (Decision, time.Duration, error) {
	if r.isListed() {
		return Decision{Refusal: blockRefusal(dimensions.Address, 0)}, 0, nil
	}
	ticket := newTicket()
	r.query.ID = ticket.mark()
	answer, degraded, err := g.ask(ctx, r, (*slidinglog.Table).Check)
	if err != nil {
		return Decision{}, 0, err
	}
	if answer.Verdict == slidinglog.NoRoom {
		return Decision{}, 0, overloaded(errNoRoom)
	}

	decision := Decision{Refusal: r.refusalIn(&answer), Trusted: answer.Track == slidinglog.Trusted, Degraded: degraded}
	decision.Allowed = answer.Verdict == slidinglog.Passed || answer.Verdict == slidinglog.Probe
	g.takeNotes(r, &answer, &decision)
	if !decision.Allowed {
		return decision, 0, nil
	}

	ticket.set(wasTrusted, decision.Trusted)
	ticket.set(wasDegraded, degraded)
	ticket.set(wasProbe, answer.Verdict == slidinglog.Probe)
	ticket.set(wasCrowded, r.isCrowded(&answer))
	ticket.stamp(answer.Time, answer.Wait)
	decision.AttemptID = uuid.UUID(ticket)
	if answer.HasRemaining {
		decision.Remaining, decision.HasRemaining = answer.Remaining-1, true
	}
	return decision, answer.Wait, nil
}

// takeNotes tells of the shadow rules that would have refused, and of the limits that have just filled.
func (g *Guard) takeNotes(r *request, answer *slidinglog.Answer, decision *Decision) {
	for _, note := range answer.Notes {
		rule := &r.realm.tracks[answer.Track][note.Rule]
		switch {
		case rule.Action == Shadow && note.Left == 0:
			decision.Shadow = append(decision.Shadow, rule.Name)
			g.tally(r, ResultShadow, rule.By, rule.Name)
			g.events.announceOnce(ShadowRefused, r, rule)
		case rule.Action != Shadow && note.Left == 1 && decision.Allowed:
			g.events.announceOnce(LimitFilled, r, rule)
		}
	}
}

// isCrowded is whether a rule that counts attempts is over half full. A repeated password is then not
// given back, or repeating one would be a free way to fill that rule and shut out all who share it.
func (r *request) isCrowded(answer *slidinglog.Answer) bool {
	return slices.ContainsFunc(answer.Notes, func(note slidinglog.Note) bool {
		return note.Left < r.realm.tracks[answer.Track][note.Rule].applied.NoteBelow
	})
}

// waitTurn gives the attempt back if its caller leaves, since no password will have been judged.
func (g *Guard) waitTurn(ctx context.Context, r *request, ticket ticket, turn time.Duration) error {
	select {
	case <-time.After(turn):
		return nil
	case <-ctx.Done():
		go func() {
			// If this fails the attempt stays counted, like any other that is never reported.
			_, _, _ = g.settle(context.WithoutCancel(ctx), r, ticket, slidinglog.Report{Outcome: slidinglog.Withdrawal})
		}()
		return ctx.Err()
	}
}

func overloaded(cause error) error {
	return &autherrors.Error{Code: autherrors.Overloaded, RetryAfter: time.Second, Cause: cause}
}
