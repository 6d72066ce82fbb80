package guard

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/slidinglog"
)

// Decision is the answer to a check. The zero Decision refuses.
type Decision struct {
	Allowed bool
	// AttemptID goes into the report of an allowed attempt.
	AttemptID uuid.UUID
	// Remaining is the least that is left, after an allowed attempt, among the rules that deny, leaving
	// out those that count a crowd or distinct names. HasRemaining is false if there is no such rule.
	Remaining    int
	HasRemaining bool

	// Refusal is zero if the attempt is allowed.
	Refusal

	// Shadow names the shadow rules that would have refused.
	Shadow []string
	// Trusted is whether the attempt was judged as a trusted device.
	Trusted bool
	// Degraded is whether the decision was made without Redis.
	Degraded bool
}

// Refusal says why an attempt may not go ahead. Of several rules, one that denies comes before one
// that challenges, then the longest wait, then the first in the policy.
type Refusal struct {
	Code autherrors.Code
	// Dimension is empty if the breaker refused.
	Dimension dimensions.Dimension
	// Rule is empty if a block or the breaker refused.
	Rule string
	// RetryAfter is when that rule would pass a retry, given no other traffic. It is zero only for an
	// address on the policy's block list.
	RetryAfter time.Duration
	// Challenge is whether a passed challenge would lift the refusal.
	Challenge bool
}

// Err returns nil if the attempt is allowed, and otherwise an [autherrors.Error] with its code and wait.
func (d Decision) Err() error {
	if d.Allowed {
		return nil
	}
	return &autherrors.Error{Code: cmp.Or(d.Code, autherrors.StoreUnavailable), RetryAfter: d.RetryAfter}
}

// refusalIn returns what in the store's answer refuses the request, if anything does.
func (r *request) refusalIn(answer *slidinglog.Answer) Refusal {
	switch answer.Verdict {
	case slidinglog.Blocked:
		return blockRefusal(answer.Block, answer.Wait)
	case slidinglog.Shed:
		return Refusal{Code: autherrors.BackendUnavailable, RetryAfter: answer.Wait}
	default:
	}

	var named Refusal
	for _, note := range answer.Notes {
		rule := &r.realm.tracks[answer.Track][note.Rule]
		if note.Left > 0 || !r.isBoundBy(rule) {
			continue
		}
		challenge := rule.Action == Challenge
		if named.Code == "" || named.Challenge && !challenge || named.Challenge == challenge && note.Wait > named.RetryAfter {
			named = Refusal{Code: rule.code, Dimension: rule.By, Rule: rule.Name, RetryAfter: note.Wait, Challenge: challenge}
		}
	}
	return named
}

// isBoundBy is whether the rule, once full, refuses this request.
func (r *request) isBoundBy(rule *trackRule) bool {
	action := rule.applied.Action
	return action == slidinglog.Deny || action == slidinglog.Challenge && !r.attempt.ChallengePassed
}
