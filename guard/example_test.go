package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/authguard/authguard/dimensions"
	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/guard"
)

func mustGuard(config guard.Config) *guard.Guard {
	g, err := guard.New(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	return g
}

// Ask before verifying a password, and tell afterwards how it went.
func Example() {
	ctx := context.Background()
	g := mustGuard(guard.Config{})
	defer g.Close()

	attempt := guard.Attempt{User: "mara", IP: netip.MustParseAddr("203.0.113.7")}
	for _, password := range []string{"hunter2", "letmein", "correct-horse", "oops"} {
		decision, err := g.Check(ctx, attempt)
		if err != nil || !decision.Allowed {
			fmt.Println("refused")
			continue
		}
		outcome := guard.Failure
		if password == "correct-horse" {
			outcome = guard.Success
		}
		if _, err := g.Report(ctx, guard.Report{Attempt: attempt, AttemptID: decision.AttemptID, Outcome: outcome}); err != nil {
			log.Print(err)
		}
		fmt.Println(outcome, "with", decision.Remaining, "left")
	}
	// Output:
	// failure with 4 left
	// failure with 3 left
	// success with 2 left
	// failure with 4 left
}

// Instances that share a Redis and a secret share their counts.
func ExampleNew() {
	client := redis.NewClient(&redis.Options{Addr: "localhost:6379", ContextTimeoutEnabled: true})
	g, err := guard.New(context.Background(), guard.Config{Redis: client, Secret: os.Getenv("AUTHGUARD_SECRET")})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
}

func ExampleDecision_Err() {
	g := mustGuard(guard.Config{Policy: &guard.Policy{Rules: []guard.Rule{{By: dimensions.IP, Limit: 1, Window: time.Hour}}}})
	defer g.Close()

	for _, name := range []string{"mara", "theo"} {
		decision, _ := g.Check(context.Background(), guard.Attempt{User: name, IP: netip.MustParseAddr("203.0.113.7")})
		if errors.Is(decision.Err(), autherrors.IPRateLimited) {
			fmt.Println(name+":", decision.Code.Message())
		}
	}
	// Output: theo: Too many login attempts from your address. Try again later.
}

// A device token lets the owner in while strangers are refused.
func ExampleGuard_Recover() {
	ctx := context.Background()
	g := mustGuard(guard.Config{})
	defer g.Close()

	token, _ := g.Recover(ctx, guard.Recovery{User: "mara"})
	var guess guard.Decision
	for range 6 {
		guess, _ = g.Check(ctx, guard.Attempt{User: "mara", IP: netip.MustParseAddr("198.51.100.9")})
	}
	owner, _ := g.Check(ctx, guard.Attempt{User: "mara", IP: netip.MustParseAddr("203.0.113.7"), DeviceToken: token})
	fmt.Println("guesser:", guess.Code, "owner:", owner.Allowed)
	// Output: guesser: user_rate_limited owner: true
}

func ExampleGuard_Remaining() {
	g := mustGuard(guard.Config{})
	defer g.Close()

	_, _ = g.Check(context.Background(), guard.Attempt{User: "MARA", IP: netip.MustParseAddr("203.0.113.7")})
	standing, _ := g.Remaining(context.Background(), guard.Attempt{User: "mara"})
	fmt.Println(standing.Remaining, "attempts left")
	// Output: 4 attempts left
}
