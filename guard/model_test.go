package guard_test

import (
	"cmp"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/authguard/authguard/dimensions"
	"github.com/authguard/authguard/guard"
)

// model is the contract written the slow and obvious way: every rule keeps every entry for ever.
// Its names fold by lower case alone, and its addresses are IPv4.
type model struct {
	policy guard.Policy
	now    int64
	logs   map[modelLog][]*modelEntry
	// generations counts each account's recoveries.
	generations map[string]int
}

type modelLog struct{ rule, key string }

type modelToken struct {
	id, name   string
	generation int
	issuedAt   int64
}

type modelEntry struct {
	guard.Attempt
	at         int64
	generation int
	token      *modelToken // nil for a stranger
	password   string
	crowded    bool
	logs       map[modelLog]guard.Rule // those that it went into
}

func exactName(a guard.Attempt) string  { return a.Tenant + "/" + a.User }
func foldedName(a guard.Attempt) string { return strings.ToLower(exactName(a)) }
func isShared(r guard.Rule) bool        { return r.By == dimensions.Global || r.By == dimensions.Tenant }

func (m *model) key(r guard.Rule, e *modelEntry) (key string, applies bool) {
	user, device := foldedName(e.Attempt), e.Device
	if e.token != nil {
		user, device = e.token.name, e.token.name+"|"+e.token.id
	}
	limited := !slices.ContainsFunc(m.policy.Allow, func(p netip.Prefix) bool { return p.Contains(e.IP) })
	switch r.By {
	case dimensions.User:
		return user + "|", true
	case dimensions.UserIP:
		return user + "|" + e.IP.String(), true
	case dimensions.Device:
		return device, device != ""
	case dimensions.IP:
		return e.IP.String(), limited
	case dimensions.Subnet:
		return netip.PrefixFrom(e.IP, 24).Masked().String(), limited
	case dimensions.Tenant:
		return strings.ToLower(e.Tenant), e.Tenant != ""
	default:
		return "", true
	}
}

// left is how many more attempts the rule passes at a time.
func left(r guard.Rule, entries []*modelEntry, a guard.Attempt, now int64) int {
	window, limit := r.Window.Milliseconds(), r.Limit-r.Reserve
	between := func(from, to int64) (count int) {
		for _, e := range entries {
			if from <= e.at && e.at < to {
				count++
			}
		}
		return count
	}
	start := now - now%window
	switch r.Algorithm {
	case guard.FixedWindow:
		return max(limit-between(start, start+window), 0)
	case guard.SlidingWindow:
		free := int64(limit-between(start, start+window))*window - int64(between(start-window, start))*(start+window-now)
		return int(max(free/window, 0))
	case guard.TokenBucket, guard.LeakyBucket:
		return leftInBucket(r, entries, now)
	default:
	}

	var newestFirst []int64
	seen := map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if name := foldedName(e.Attempt); r.Count != guard.CountUsers || !seen[name] {
			if r.Count == guard.CountUsers && name == foldedName(a) && now-e.at < window {
				return limit
			}
			seen[name], newestFirst = true, append(newestFirst, e.at)
		}
	}
	if len(newestFirst) >= limit && newestFirst[0]-newestFirst[limit-1] < window && now-newestFirst[0] < r.Lockout.Milliseconds() {
		return 0
	}
	return max(limit-len(slices.DeleteFunc(newestFirst, func(at int64) bool { return now-at >= window })), 0)
}

func leftInBucket(r guard.Rule, entries []*modelEntry, now int64) int {
	capacity := int64(r.Burst)
	if r.Algorithm == guard.LeakyBucket {
		capacity++
	}
	level, last := new(big.Rat), int64(0)
	drain := func(to int64) {
		if level.Sub(level, big.NewRat((to-last)*int64(r.Limit), r.Window.Milliseconds())); level.Sign() < 0 {
			level.SetInt64(0)
		}
		last = to
	}
	for _, e := range entries {
		// An attempt that a challenge or shadow rule let past a full bucket adds nothing.
		if drain(e.at); level.Cmp(big.NewRat(capacity-1, 1)) <= 0 {
			level.Add(level, big.NewRat(1, 1))
		}
	}
	drain(now)
	room := new(big.Rat).Sub(big.NewRat(capacity-int64(r.Reserve), 1), level)
	return int(max(new(big.Int).Div(room.Num(), room.Denom()).Int64(), 0))
}

// admit trusts the entry if its token is valid, and returns the rules that count it.
func (m *model) admit(e *modelEntry, token *modelToken) []guard.Rule {
	if token == nil || token.name != exactName(e.Attempt) || token.generation != m.generations[token.name] ||
		m.now-token.issuedAt >= m.policy.Trusted.Lifetime.Milliseconds() {
		return m.policy.Rules
	}
	e.token = token
	return append(slices.DeleteFunc(slices.Clone(m.policy.Rules), func(r guard.Rule) bool { return !isShared(r) }), m.policy.Trusted.Rules...)
}

// check returns the decision, less its id, and the attempt's entry if it was allowed.
func (m *model) check(a guard.Attempt, token *modelToken) (guard.Decision, *modelEntry) {
	e := &modelEntry{Attempt: a, at: m.now, generation: m.generations[exactName(a)], logs: map[modelLog]guard.Rule{}}
	rules := m.admit(e, token)

	d := guard.Decision{Trusted: e.token != nil}
	for _, r := range rules {
		key, applies := m.key(r, e)
		if !applies {
			continue
		}
		log := modelLog{r.Name, key}
		if e.logs[log] = r; e.token != nil && isShared(r) && r.Action != guard.Deny {
			continue
		}
		if e.token != nil {
			r.Reserve = 0
		}
		leftAt := func(now int64) int { return left(r, m.logs[log], a, now) }
		n := leftAt(m.now)
		if r.Action == guard.Deny && !isShared(r) && r.Count != guard.CountUsers && (!d.HasRemaining || n-1 < d.Remaining) {
			d.Remaining, d.HasRemaining = n-1, true
		}
		if r.Action == guard.Deny && !isShared(r) && r.Count == guard.CountAttempts {
			e.crowded = e.crowded || n < left(r, nil, a, m.now)/2
		}
		if n > 0 || r.Action == guard.Challenge && a.ChallengePassed {
			continue
		}
		if r.Action == guard.Shadow {
			d.Shadow = append(d.Shadow, r.Name)
			continue
		}
		wait := time.Duration(sort.Search(1<<22, func(ms int) bool { return leftAt(m.now+int64(ms)) > 0 })) * time.Millisecond
		challenge := r.Action == guard.Challenge
		if d.Code == "" || d.Challenge && !challenge || d.Challenge == challenge && wait > d.RetryAfter {
			row, _ := r.By.Row()
			d.Refusal = guard.Refusal{Code: row.Code, Dimension: r.By, Rule: r.Name, RetryAfter: wait, Challenge: challenge}
		}
	}
	if d.Code != "" {
		d.Remaining, d.HasRemaining = 0, false
		return d, nil
	}
	for log := range e.logs {
		m.logs[log] = append(m.logs[log], e)
	}
	d.Allowed = true
	return d, e
}

func sameOrigin(a, b *modelEntry) bool {
	return exactName(a.Attempt) == exactName(b.Attempt) && a.IP == b.IP
}

// credits is whether a and b are one person's failures in this log.
func credits(log modelLog, r guard.Rule, a, b *modelEntry) bool {
	inAccountLog := strings.HasPrefix(log.rule, "trusted") && r.By != dimensions.IP && r.By != dimensions.Subnet
	return sameOrigin(a, b) && (!inAccountLog || a.token.id == b.token.id)
}

// report returns the token that it earns, if any.
func (m *model) report(e *modelEntry, outcome guard.Outcome, password string) *modelToken {
	if e.crowded {
		password = ""
	}
	isOpen := e.password == "" // A failure with a password is the last word on an attempt.
	found, searched, repeated := false, false, false
	for log, r := range e.logs {
		if r.Count == guard.CountAttempts || r.Action == guard.Shadow {
			continue
		}
		searched = true
		counts := func(other *modelEntry) bool { return m.now-other.at < (r.Window + r.Lockout).Milliseconds() }
		if isOpen && slices.Contains(m.logs[log], e) && counts(e) {
			found = true
			repeated = repeated || slices.ContainsFunc(m.logs[log], func(other *modelEntry) bool {
				return password != "" && other.password == password && credits(log, r, e, other) && counts(other)
			})
		}
	}
	if outcome == guard.Failure && !repeated {
		e.password = cmp.Or(e.password, password)
		return nil
	}

	for log, r := range e.logs {
		if own := slices.Index(m.logs[log], e); isOpen && own >= 0 && r.Count != guard.CountAttempts {
			earlier := slices.Clone(m.logs[log][:own])
			if outcome == guard.Success && !isShared(r) {
				earlier = slices.DeleteFunc(earlier, func(other *modelEntry) bool { return credits(log, r, e, other) })
			}
			m.logs[log] = append(earlier, m.logs[log][own+1:]...)
		}
	}

	name := exactName(e.Attempt)
	if outcome != guard.Success || searched && !found || e.generation != m.generations[name] {
		return nil
	}
	if e.token == nil {
		return m.newToken(name)
	}
	renewed := *e.token
	renewed.issuedAt = m.now
	return &renewed
}

func (m *model) newToken(name string) *modelToken {
	m.generations[""]++ // No name is empty, which leaves this count free for ids.
	return &modelToken{id: fmt.Sprint(m.generations[""]), name: name, generation: m.generations[name], issuedAt: m.now}
}

// forget drops the entries of a user's own rules that match: those under her name, or her account.
func (m *model) forget(a guard.Attempt, matches func(guard.Rule, *modelEntry) bool) {
	for log, entries := range m.logs {
		m.logs[log] = slices.DeleteFunc(entries, func(e *modelEntry) bool {
			r := e.logs[log]
			isHers := r.By == dimensions.User || r.By == dimensions.UserIP
			if e.token != nil {
				return (isHers || r.By == dimensions.Device) && e.token.name == exactName(a) && matches(r, e)
			}
			return isHers && foldedName(e.Attempt) == foldedName(a) && matches(r, e)
		})
	}
}

func (m *model) recover(a guard.Attempt) *modelToken {
	name := exactName(a)
	m.forget(a, func(r guard.Rule, e *modelEntry) bool {
		return r.Count != guard.CountAttempts && exactName(e.Attempt) == name
	})
	m.generations[name]++
	return m.newToken(name)
}

func (m *model) reset(a guard.Attempt) {
	m.forget(a, func(guard.Rule, *modelEntry) bool { return true })
}
