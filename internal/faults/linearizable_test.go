package faults_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/google/uuid"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
)

const (
	userLimit, ipLimit = 4, 5
	crossedPolicy      = `
rules:
  - {by: user, limit: 4, window: 1h}
  - {by: ip, limit: 5, window: 1h}
trusted: {lifetime: 90d, rules: [{by: device, limit: 5, window: 1h}]}
`
)

// step is a check if it has no outcome, and otherwise a report. It holds what came back too.
type step struct {
	attempt guard.Attempt
	id      uuid.UUID
	outcome guard.Outcome

	allowed, earnedToken bool
	remaining            int
}

// apply is the specification: counted is the attempts that count, oldest first.
func apply(counted []step, s step) (isPossible bool, next []step) {
	if s.outcome == "" {
		userLeft, ipLeft := userLimit, ipLimit
		for _, earlier := range counted {
			if earlier.attempt.User == s.attempt.User {
				userLeft--
			}
			if earlier.attempt.IP == s.attempt.IP {
				ipLeft--
			}
		}
		left := min(userLeft, ipLeft)
		if left == 0 {
			return !s.allowed, counted
		}
		return s.allowed && s.remaining == left-1, append(slices.Clip(counted), s)
	}

	own := slices.IndexFunc(counted, func(earlier step) bool { return earlier.id == s.id })
	for at, earlier := range counted {
		isGivenBack := s.outcome == guard.Error && at == own || s.outcome == guard.Success && at <= own && earlier.attempt == s.attempt
		if !isGivenBack {
			next = append(next, earlier)
		}
	}
	return s.earnedToken == (s.outcome == guard.Success && own >= 0), next
}

func TestHistoriesAreLinearizable(t *testing.T) {
	t.Parallel()
	server := testkit.StartRedis(t)
	proxy := testkit.StartProxy(t, server)
	proxy.LoseReplies()
	var guards []*instance
	for _, address := range []string{server.Addr, server.Addr, proxy.Addr} {
		guards = append(guards, standalone(address).library(t, crossedPolicy, patient))
	}
	model := porcupine.Model{
		Init:  func() any { return []step{} },
		Step:  func(state, input, _ any) (bool, any) { return apply(state.([]step), input.(step)) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]step), b.([]step)) },
	}

	refusals := 0
	for round := range 10 {
		history := recordHistory(t, guards, round)
		if !porcupine.CheckOperations(model, history) {
			t.Fatalf("this history has no order that explains it: %+v", history)
		}
		for _, operation := range history {
			if s := operation.Input.(step); s.outcome == "" && !s.allowed {
				refusals++
			}
		}
	}
	expect(t, "some checks were refused", refusals > 0, true)
}

// recordHistory has callers try two names from two addresses, each step on any of the guards.
func recordHistory(t *testing.T, guards []*instance, round int) (history []porcupine.Operation) {
	t.Helper()
	var mutex sync.Mutex
	began := time.Now()
	perform := func(s step) step {
		g, called := guards[rand.N(len(guards))], time.Since(began)
		if s.outcome == "" {
			decision := g.check(s.attempt, byRedis)
			s.id, s.allowed, s.remaining = decision.AttemptID, decision.Allowed, decision.Remaining
		} else {
			s.earnedToken = g.report(s.attempt, guard.Decision{AttemptID: s.id}, s.outcome).DeviceToken != ""
		}
		returned := time.Since(began)
		mutex.Lock()
		defer mutex.Unlock()
		history = append(history, porcupine.Operation{Input: s, Call: int64(called), Return: int64(returned)})
		return s
	}

	outcomes := []guard.Outcome{guard.Success, guard.Success, guard.Error, guard.Failure}
	var callers sync.WaitGroup
	for range 7 {
		callers.Go(func() {
			for range 8 {
				ip := netip.AddrFrom4([4]byte{203, 0, 113, byte(2*round + rand.N(2))})
				s := perform(step{attempt: guard.Attempt{User: fmt.Sprint("user-", 2*round+rand.N(2)), IP: ip}})
				s.outcome = outcomes[rand.N(len(outcomes))]
				for reports := 1 + rand.N(2); s.allowed && reports > 0; reports-- {
					perform(s)
				}
			}
		})
	}
	callers.Wait()
	return history
}
