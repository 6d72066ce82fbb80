package faults_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
	"github.com/authguard/authguard/slidinglog"
)

type result struct {
	guard.Decision
	err error
}

func checkAtOnce(i *instance, count int, nth func(int) guard.Attempt) []result {
	results := make([]result, count)
	var callers sync.WaitGroup
	for n := range results {
		callers.Go(func() { results[n].Decision, results[n].err = i.Check(i.Context(), nth(n)) })
	}
	callers.Wait()
	return results
}

func TestAFullQueueIsOverloadedAtOnce(t *testing.T) {
	t.Parallel()
	const excess = 50
	var turnedAway atomic.Int64
	proxy := testkit.StartProxy(t, testkit.StartRedis(t))
	i := newInstance(t, guard.Config{Redis: defaultClient(t, proxy.Addr), Timeout: time.Minute, Hooks: guard.Hooks{
		Checked: func(_ string, _ guard.Decision, err error, _ time.Duration) {
			if errors.Is(err, autherrors.Overloaded) {
				turnedAway.Add(1)
			}
		},
	}})

	thaw := proxy.Freeze()
	results := make(chan []result)
	go func() { results <- checkAtOnce(i, slidinglog.MaxWaiting+excess, nthAttempt) }()
	testkit.Eventually(t, "the excess is turned away while the rest wait", func() bool { return turnedAway.Load() >= excess })
	thaw()

	allowedByRedis := 0
	for _, result := range <-results {
		if result.Allowed && !result.Degraded {
			allowedByRedis++
		}
	}
	expect(t, "attempts that Redis allowed", allowedByRedis, slidinglog.MaxWaiting-int(turnedAway.Load()-excess))
}

// Checks arrive faster than a slow Redis takes them, for longer than the timeout, so the queue alone
// could use up every check's time.
func TestASlowRedisSendsNobodyToTheFallback(t *testing.T) {
	t.Parallel()
	const timeout, delay, callers = 3 * time.Second, 1200 * time.Millisecond, 7000
	proxy := testkit.StartProxy(t, testkit.StartRedis(t))
	i := standalone(proxy.Addr).library(t, policy, timeout)
	proxy.Delay(delay)

	var mutex sync.Mutex
	var overloaded, withoutRedis, allowedLate int
	var group sync.WaitGroup
	began := time.Now()
	for caller := range callers {
		group.Go(func() {
			time.Sleep(timeout * time.Duration(caller) / callers)
			for n := caller; time.Since(began) < 4*timeout; n += callers {
				decision, err := i.Check(t.Context(), nthAttempt(n))
				mutex.Lock()
				switch {
				case errors.Is(err, autherrors.Overloaded):
					overloaded++
				case err != nil || decision.Degraded:
					withoutRedis++
				case time.Since(began) > 3*timeout:
					allowedLate++
				}
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	expect(t, "checks decided without Redis", withoutRedis, 0)
	expect(t, "some checks were overloaded", overloaded > 0, true)
	expect(t, "Redis still decided some at the end", allowedLate > 0, true)
}
