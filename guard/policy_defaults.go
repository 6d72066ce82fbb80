package guard

import (
	"cmp"
	"slices"
	"time"

	"github.com/authguard/authguard/dimensions"
)

const defaultTokenLifetime = 90 * day

// withDefaults returns a copy that shares no memory with p and has every default spelt out.
func (p Policy) withDefaults() Policy {
	filled := Policy{
		Rules:      rulesWithDefaults(p.Rules, false),
		Allow:      slices.Clone(p.Allow),
		Block:      slices.Clone(p.Block),
		IPv6Prefix: cmp.Or(p.IPv6Prefix, dimensions.DefaultIPv6Prefix),
	}
	if t := p.Trusted; t != nil {
		filled.Trusted = &Trusted{Lifetime: cmp.Or(t.Lifetime, defaultTokenLifetime), Rules: rulesWithDefaults(t.Rules, true)}
	}
	if b := p.Breaker; b != nil {
		filled.Breaker = &Breaker{
			ErrorRate:   cmp.Or(b.ErrorRate, 0.5),
			Slow:        cmp.Or(b.Slow, time.Second),
			Window:      cmp.Or(b.Window, 10*time.Second),
			MinAttempts: cmp.Or(b.MinAttempts, 20),
			OpenFor:     cmp.Or(b.OpenFor, 5*time.Second),
		}
	}
	if len(p.Realms) > 0 {
		filled.Realms = map[string]Policy{}
	}
	for name, realm := range p.Realms {
		filled.Realms[name] = realm.withDefaults()
	}
	return filled
}

func rulesWithDefaults(rules []Rule, trusted bool) []Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		r := &rules[i]
		r.Name = cmp.Or(r.Name, defaultRuleName(r.By, FormatDuration(r.Window), trusted))
		r.Action = cmp.Or(r.Action, Deny)
		r.Algorithm = cmp.Or(r.Algorithm, SlidingLog)
		if row, _ := r.By.Row(); row.Shared || r.Algorithm != SlidingLog {
			r.Count = cmp.Or(r.Count, CountAttempts)
		}
		r.Count = cmp.Or(r.Count, CountFailures)
		if r.isBucket() {
			r.Burst = cmp.Or(r.Burst, r.Limit)
		}
	}
	return rules
}

func defaultRuleName(by dimensions.Dimension, window string, trusted bool) string {
	if trusted {
		return "trusted-" + string(by) + "-" + window
	}
	return string(by) + "-" + window
}

func (r Rule) isBucket() bool { return r.Algorithm == TokenBucket || r.Algorithm == LeakyBucket }
