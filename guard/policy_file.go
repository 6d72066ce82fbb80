package guard

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"

	"github.com/authguard/authguard/dimensions"
)

const maxPolicyBytes = 8 << 20

// LoadPolicy reads a policy file, as [ParsePolicy] does.
func LoadPolicy(path string) (Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return Policy{}, fmt.Errorf("cannot read the policy: %w", err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxPolicyBytes+1))
	if err != nil {
		return Policy{}, fmt.Errorf("cannot read the policy: %w", err)
	}
	return ParsePolicy(path, source)
}

// ParsePolicy reads a policy in YAML, checks it and spells out its defaults.
// An error is a [*PolicyError] that names the file, line and cause.
func ParsePolicy(filename string, source []byte) (Policy, error) {
	root, reading := readYAML(source)
	policy := readPolicy(root, true).withDefaults()
	if problem := cmp.Or(reading.problem, reading.locate(policy.validate(""))); problem != nil {
		problem.File = filename
		return Policy{}, problem
	}
	return policy, nil
}

func readPolicy(n node, isTop bool) (p Policy) {
	n.keys(fields{
		"rules":       func(n node) { p.Rules = readRules(n, false) },
		"allow":       func(n node) { p.Allow = readRanges(n) },
		"block":       func(n node) { p.Block = readRanges(n) },
		"ipv6_prefix": func(n node) { p.IPv6Prefix = n.number(1) },
		"breaker":     func(n node) { p.Breaker = readBreaker(n) },
		"trusted": func(n node) {
			p.Trusted = &Trusted{}
			n.keys(fields{
				"lifetime": func(n node) { p.Trusted.Lifetime = n.duration() },
				"rules":    func(n node) { p.Trusted.Rules = readRules(n, true) },
			})
		},
		"realms": func(n node) {
			if !isTop {
				n.fail("a realm cannot have realms of its own")
			}
			p.Realms = map[string]Policy{}
			n.pairs(strings.TrimSpace, func(name string, realm node) { p.Realms[name] = readPolicy(realm, false) })
		},
	})
	return p
}

func readRules(list node, trusted bool) (rules []Rule) {
	list.items(func(n node) {
		var r Rule
		var window string
		n.keys(fields{
			"by":        func(n node) { r.By = dimensions.Dimension(n.word()) },
			"limit":     func(n node) { r.Limit = n.number(1) },
			"window":    func(n node) { r.Window, window = n.duration(), strings.ToLower(strings.ReplaceAll(n.text(), " ", "")) },
			"name":      func(n node) { r.Name = n.text() },
			"count":     func(n node) { r.Count = Count(n.word()) },
			"action":    func(n node) { r.Action = Action(n.word()) },
			"lockout":   func(n node) { r.Lockout = n.duration() },
			"reserve":   func(n node) { r.Reserve = n.number(0) },
			"algorithm": func(n node) { r.Algorithm = Algorithm(n.word()) },
			"burst":     func(n node) { r.Burst = n.number(1) },
		}, "by", "limit", "window")
		r.Name = cmp.Or(r.Name, defaultRuleName(r.By, window, trusted))
		rules = append(rules, r)
	})
	return rules
}

func readRanges(list node) (ranges []netip.Prefix) {
	list.items(func(n node) {
		network, err := dimensions.ParseNetwork(n.text())
		if err != nil {
			n.fail("%q is %v", n.text(), err)
		}
		ranges = append(ranges, network)
	})
	return ranges
}

func readBreaker(n node) *Breaker {
	var b Breaker
	n.keys(fields{
		"error_rate":   func(n node) { b.ErrorRate = n.share() },
		"slow":         func(n node) { b.Slow = n.duration() },
		"window":       func(n node) { b.Window = n.duration() },
		"min_attempts": func(n node) { b.MinAttempts = n.number(1) },
		"open_for":     func(n node) { b.OpenFor = n.duration() },
	})
	return &b
}
