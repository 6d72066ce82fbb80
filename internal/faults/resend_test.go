package faults_test

import (
	"testing"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
)

func TestAResentCallCountsOnce(t *testing.T) {
	t.Parallel()
	onLossyNetworks(t, func(t *testing.T, d deployment, proxy *testkit.Proxy) {
		logs := d.library(t, policy, patient)
		// A bucket keeps no attempt ids, so its entries cannot tell a resend from a new attempt.
		bucket := d.library(t, "rules: [{by: user, limit: 5, window: 24h, algorithm: token_bucket, count: attempts}]", patient)
		proxy.LoseReplies()

		logs.exhaust(attempt("mara"), byRedis)
		bucket.exhaust(attempt("mara"), byRedis)
		// The first run of the report gave the attempt back, so a second would find nothing and earn no token.
		logs.logIn(attempt("theo"), byRedis)
		expect(t, "attempts after a success", logs.counted(attempt("theo"), byRedis), 0)

		if calls := 2*(limit+1) + 3; proxy.Lost() < calls {
			t.Errorf("%d replies were lost, want those of %d calls", proxy.Lost(), calls)
		}
	})
}

func TestALostReplyThatIsNotResentCountsOnceInEachStore(t *testing.T) {
	t.Parallel()
	i, proxy := behindProxy(t, testkit.StartRedis(t), guard.Config{})
	mend := proxy.LoseReplies()
	expect(t, "remaining in the fallback", i.allow(attempt("mara"), degraded).Remaining, limit-1)
	mend()
	i.awaitRedis()
	expect(t, "attempts in Redis", i.counted(attempt("mara"), byRedis), 1)
}
