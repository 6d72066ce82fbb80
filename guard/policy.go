package guard

import (
	_ "embed" // For the built-in policy.
	"net/netip"
	"time"

	"github.com/authguard/authguard/dimensions"
	"github.com/authguard/authguard/slidinglog"
)

//go:embed default_policy.yaml
var defaultPolicyYAML string

// DefaultPolicyYAML returns the built-in policy, as a file to start from.
func DefaultPolicyYAML() string { return defaultPolicyYAML }

// DefaultRealm is what events and metrics call the top level of a policy. No other realm may take the name.
const DefaultRealm = "default"

// Policy says what is limited. An attempt must pass every rule that applies to it.
type Policy struct {
	// Rules judge strangers. There must be at least one.
	Rules []Rule
	// Trusted judges devices that have logged in before. If it is nil, no device tokens are issued.
	Trusted *Trusted
	// Allow lists the ranges for which ip and subnet rules, and only those, are skipped.
	Allow []netip.Prefix
	// Block lists the ranges that are refused outright. It wins over Allow.
	Block []netip.Prefix
	// IPv6Prefix is how many bits make one IPv6 address for counting. Default: 64.
	IPv6Prefix int
	// Breaker sheds attempts while the password backend is failing. Nil is off.
	Breaker *Breaker
	// Realms are whole policies of their own, with counts of their own. They inherit nothing.
	Realms map[string]Policy
}

// Trusted is the part of a policy for attempts with a valid device token. They are judged by these
// rules, on logs that strangers cannot touch, and by the top-level global and tenant rules that deny.
type Trusted struct {
	// Lifetime is how long a token lasts from its last success. Default: 90 days.
	Lifetime time.Duration
	// Rules count a token as their device, and its account as their user.
	Rules []Rule
}

// Rule refuses an attempt while Limit entries are younger than Window.
type Rule struct {
	By     dimensions.Dimension
	Limit  int
	Window time.Duration

	// Name is shown in decisions and metrics, and is unique in its realm. Default: like "user-1m".
	Name string
	// Count defaults to CountFailures, but to CountAttempts for global and tenant rules and for
	// algorithms other than SlidingLog.
	Count Count
	// Action defaults to Deny.
	Action Action
	// Lockout keeps a rule that has filled refusing until this long after its newest entry.
	Lockout time.Duration
	// Reserve is how much of a global or tenant limit is kept for trusted devices.
	Reserve int
	// Algorithm defaults to SlidingLog.
	Algorithm Algorithm
	// Burst is what a token bucket holds, or how many may wait in a leaky one. Default: Limit.
	Burst int
}

// Count is what a rule counts.
type Count string

// The things to count.
const (
	// CountFailures counts at the check, and gives back on success.
	CountFailures Count = "failures"
	// CountAttempts never gives back.
	CountAttempts Count = "attempts"
	// CountUsers counts the distinct names among the failures. A name that is among them passes.
	CountUsers Count = "users"
)

// Action is what a rule does once it is full.
type Action string

// The actions.
const (
	// Deny refuses.
	Deny = Action(slidinglog.Deny)
	// Challenge refuses unless the attempt has ChallengePassed.
	Challenge = Action(slidinglog.Challenge)
	// Shadow is reported, refuses nothing, and changes nothing for other rules.
	Shadow = Action(slidinglog.Shadow)
)

// Algorithm is how a rule counts.
type Algorithm string

// The algorithms. Only SlidingLog knows single attempts, so only it can give any back.
const (
	// SlidingLog is exact: no span of Window holds more than Limit entries.
	SlidingLog = Algorithm(slidinglog.SlidingLog)
	// FixedWindow passes Limit in each window, aligned to the Unix epoch.
	FixedWindow = Algorithm(slidinglog.FixedWindow)
	// SlidingWindow weighs the previous fixed window by how much of it is still in reach.
	SlidingWindow = Algorithm(slidinglog.SlidingWindow)
	// TokenBucket starts full, holds Burst, and refills evenly at Limit a Window.
	TokenBucket = Algorithm(slidinglog.TokenBucket)
	// LeakyBucket lets one attempt out every Window/Limit. Up to Burst wait inside [Guard.Check].
	LeakyBucket = Algorithm(slidinglog.LeakyBucket)
)

// Breaker watches the reports of all instances. A bad one has the outcome [Error], or comes late.
type Breaker struct {
	// ErrorRate is the share of bad reports, above 0 and at most 1, that opens it. Default: 0.5.
	ErrorRate float64
	// Slow is how long after its check a report may come. Default: 1 second.
	Slow time.Duration
	// Window is how far back it looks. Default: 10 seconds.
	Window time.Duration
	// MinAttempts is how many reports it must have seen in the window. Default: 20.
	MinAttempts int
	// OpenFor is how long it sheds before it lets probes through. Default: 5 seconds.
	OpenFor time.Duration
}

// DefaultPolicy returns the built-in policy.
func DefaultPolicy() Policy {
	policy, _ := ParsePolicy("default_policy.yaml", []byte(defaultPolicyYAML)) // A test holds it valid.
	return policy
}
