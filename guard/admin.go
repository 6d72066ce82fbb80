package guard

import (
	"context"
	"net/netip"
	"time"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
)

// Target is whom an operator acts on: exactly one of User, IP and Device, in one realm.
type Target struct {
	User   string
	IP     netip.Addr
	Device string

	// Tenant and Account go with User. Account names her trusted devices, and defaults to User.
	Tenant, Account string
	Realm           string
	// Actor says who is acting, for the audit record.
	Actor string
}

// Reset clears a target's counts. For a user those are her user and user_ip counts and those of her
// trusted devices. It lifts no block.
func (g *Guard) Reset(ctx context.Context, target Target) error {
	r, err := g.describeTarget(target)
	if err != nil {
		return err
	}
	var digests dimensions.Digests
	digests[dimensions.FoldedName] = r.query.Digests[dimensions.FoldedName]
	digests[dimensions.Fingerprint] = r.query.Digests[dimensions.Fingerprint]
	digests[dimensions.LimitedAddress] = r.query.Digests[dimensions.Address]
	if target.User != "" {
		if digests[dimensions.Account], err = g.account(r, target.Account); err != nil {
			return err
		}
	}

	if err := r.realm.table.Reset(ctx, digests); err != nil {
		return g.explain(ctx, err)
	}
	g.events.audit(target.event(WasReset, r))
	g.events.announced.forget(r.realm, &digests)
	if r.realm.fallback == nil {
		return nil
	}
	g.outage.refusals.forget(r.realm, &digests)
	return g.explain(ctx, r.realm.fallback.Reset(ctx, digests))
}

// Block refuses a target, trusted devices too, on every instance. A block always ends: the duration is
// from 1ms to 400 days. It replaces any earlier block of the same target.
func (g *Guard) Block(ctx context.Context, target Target, duration time.Duration) error {
	if duration < time.Millisecond || duration > maxDuration {
		return autherrors.Invalid(`A block always ends: "for" must be from 1ms to ` + FormatDuration(maxDuration) + ".")
	}
	return g.setBlock(ctx, target, duration, WasBlocked)
}

// Unblock lifts a [Guard.Block]. The policy's own block list changes only with the policy.
func (g *Guard) Unblock(ctx context.Context, target Target) error {
	return g.setBlock(ctx, target, 0, WasUnblocked)
}

func (g *Guard) setBlock(ctx context.Context, target Target, duration time.Duration, kind EventKind) error {
	r, err := g.describeTarget(target)
	if err != nil {
		return err
	}
	if err := r.realm.table.Block(ctx, r.query.Digests, duration); err != nil {
		return g.explain(ctx, err)
	}
	event := target.event(kind, r)
	if duration > 0 {
		event.Detail = "for " + FormatDuration(duration)
	}
	g.events.audit(event)
	if r.realm.fallback != nil {
		g.outage.rememberBlock(r, r.targetKind().subject, duration)
	}
	return nil
}

func (g *Guard) describeTarget(t Target) (*request, error) {
	given := 0
	for _, isGiven := range []bool{t.User != "", t.IP.IsValid(), !isBlank(t.Device)} {
		if isGiven {
			given++
		}
	}
	if given != 1 {
		return nil, autherrors.Invalid(`Give exactly one of "user", "ip" and "device".`)
	}
	if err := checkLength("actor", t.Actor); err != nil {
		return nil, err
	}
	return g.describe(Attempt{User: t.User, IP: t.IP, Device: t.Device, Tenant: t.Tenant, Realm: t.Realm})
}

func (t Target) event(kind EventKind, r *request) Event {
	event := r.event(kind)
	event.Actor, event.Dimension = t.Actor, r.targetKind().dimension
	return event
}

// targetKind says which of the three a request from describeTarget is about.
func (r *request) targetKind() (found blockKind) {
	for _, kind := range blockKinds() {
		if r.query.Digests[kind.subject] != (dimensions.Digest{}) {
			found = kind
		}
	}
	return found
}

type blockKind struct {
	subject   dimensions.Subject
	dimension dimensions.Dimension
	code      autherrors.Code
}

func blockKinds() [3]blockKind {
	return [...]blockKind{
		{dimensions.FoldedName, dimensions.User, autherrors.UserBlocked},
		{dimensions.Address, dimensions.IP, autherrors.IPBlocked},
		{dimensions.Fingerprint, dimensions.Device, autherrors.DeviceBlocked},
	}
}

func blockRefusal(subject dimensions.Subject, wait time.Duration) (refusal Refusal) {
	for _, kind := range blockKinds() {
		if kind.subject == subject {
			refusal = Refusal{Code: kind.code, Dimension: kind.dimension, RetryAfter: wait}
		}
	}
	return refusal
}
