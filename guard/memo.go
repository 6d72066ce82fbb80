package guard

import (
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/authguard/authguard/dimensions"
)

// memo is this instance's own note that something holds until a time. It is bounded, and under a
// flood keeps what is asked about most. No decision rests on one while the store answers.
type memo struct {
	now   func() time.Time
	cache *otter.Cache[memoKey, time.Time]
}

type memoKey struct {
	realm string
	// topic is a rule's name, or begins with a control character as no rule's name does.
	topic string
	// whose is the subject of a log, and group that of the entries within it.
	whose, group dimensions.Digest
	// reserve tells what strangers may have of a shared rule from the whole of it.
	reserve int
}

const memoSize = 200_000

func newMemo(now func() time.Time) memo {
	return memo{now: now, cache: otter.Must(&otter.Options[memoKey, time.Time]{
		MaximumSize:      memoSize,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[memoKey, time.Time]) time.Duration { return entry.Value.Sub(now()) + time.Minute }),
	})}
}

// key identifies the count that a rule reads for a request.
func (r *request) key(rule *trackRule) memoKey {
	digests, place := &r.query.Digests, rule.applied.Place
	return memoKey{realm: r.realm.name, topic: rule.Name, whose: digests[place.Log], group: digests[place.Per], reserve: rule.applied.Reserve}
}

// left returns how much longer a note holds, which is not positive if it does not.
func (m memo) left(key memoKey) time.Duration {
	if until, ok := m.cache.GetIfPresent(key); ok {
		return until.Sub(m.now())
	}
	return 0
}

func (m memo) note(key memoKey, duration time.Duration) { m.cache.Set(key, m.now().Add(duration)) }

func (m memo) drop(key memoKey) {
	if _, ok := m.cache.GetIfPresent(key); ok {
		m.cache.Invalidate(key)
	}
}

// forget drops the notes on every rule's count of these subjects.
func (m memo) forget(in *realm, digests *dimensions.Digests) {
	for key := range m.cache.Keys() {
		if key.realm == in.name && key.topic >= " " && key.whose != (dimensions.Digest{}) && slices.Contains(digests[:], key.whose) {
			m.cache.Invalidate(key)
		}
	}
}

func (m memo) close() { m.cache.StopAllGoroutines() }

// noteFirst makes a note unless one still holds, and reports whether it did.
func (m memo) noteFirst(key memoKey, duration time.Duration) (isFirst bool) {
	now := m.now()
	m.cache.Compute(key, func(until time.Time, _ bool) (time.Time, otter.ComputeOp) {
		if isFirst = !until.After(now); isFirst {
			return now.Add(duration), otter.WriteOp
		}
		return until, otter.CancelOp
	})
	return isFirst
}
