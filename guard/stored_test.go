package guard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
)

// everyKindOfLog makes a check and a report touch every kind of stored value.
const everyKindOfLog = `
breaker: {}
rules:
  - {by: user, limit: 5, window: 1m, lockout: 1h}
  - {by: user_ip, limit: 2, window: 1h}
  - {by: ip, limit: 3, window: 1h, count: users}
  - {by: device, limit: 10000, window: 1h}
  - {by: user_ip, limit: 9, window: 1m, algorithm: token_bucket}
  - {by: subnet, limit: 50, window: 1m, algorithm: sliding_window}
  - {by: tenant, limit: 50, window: 1s, algorithm: leaky_bucket}
  - {by: global, limit: 8000, window: 1s}
trusted: {rules: [{by: device, limit: 5, window: 1m}]}`

func FuzzAnyStoredValueStillGetsADecision(f *testing.F) {
	clock := testkit.NewClock()
	soon := string([]byte{0x01, 0xa2, 0xde, 0x00, 0x00, 0x00})
	for _, seed := range []string{"", "foreign", "\x00", soon, strings.Repeat(soon, 12), strings.Repeat("\xff", 18), strings.Repeat(soon+"\xff\xff\xff\xff\xff\xff", 600)} {
		f.Add([]byte(seed), uint32(1<<32-1))
	}
	client := testkit.StartRedis(f).Client(f)
	g := testkit.NewGuard(f, guard.Config{Redis: client, OnOutage: guard.OutageDeny, Clock: clock.Now, Policy: testkit.Policy(f, everyKindOfLog)})

	f.Fuzz(func(t *testing.T, value []byte, whichKeys uint32) {
		s := &site{T: t, guard: g}
		s.must(client.FlushAll(t.Context()).Err())
		a := attempt("mara", home)
		a.Device, a.Tenant = "phone", "acme"
		trusted := withToken(a, s.recover(guard.Recovery{User: "mara", Tenant: "acme"}))
		s.report(a, s.allow(a), guard.Error)
		s.report(trusted, s.allow(trusted), guard.Failure)
		pending := s.allow(a)
		s.must(g.Block(t.Context(), guard.Target{User: "theo"}, time.Hour))

		for i, key := range client.Keys(t.Context(), "authguard:v1{-}*").Val() {
			// A well-formed claim or receipt is believed, and other tests cover what follows from that.
			if whichKeys>>i&1 == 1 && !strings.Contains(key, "secret") && !strings.Contains(key, "call:") {
				s.must(client.Set(t.Context(), key, value, time.Hour).Err())
			}
		}
		for _, a := range []guard.Attempt{a, trusted} {
			s.standing(a)
			if decision := s.check(a); !decision.Allowed && (decision.Code == "" || decision.RetryAfter <= 0) {
				t.Errorf("got %+v", decision)
			}
		}
		s.report(a, pending, guard.Success)
		s.recover(guard.Recovery{User: "mara", Tenant: "acme"})
	})
}
