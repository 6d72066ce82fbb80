package main

import (
	"fmt"
	"math/rand/v2"
	"net/netip"

	"github.com/authguard/authguard/dimensions"
	"github.com/authguard/authguard/guard"
)

const (
	names   = 200_000
	callers = 64
	// outOfReach is a global limit that no run can fill.
	outOfReach = 100_000_000
)

type login struct {
	guard.Attempt
	ip string
}

// person has a device of her own and shares her address with three others, and her /24 with fifteen.
func person(n int) login {
	address := n / 4
	subnet := address / 4
	ip := netip.AddrFrom4([4]byte{byte(11 + subnet>>16), byte(subnet >> 8), byte(subnet), byte(1 + address%4)})
	return login{Attempt: guard.Attempt{User: fmt.Sprintf("user%d@example.com", n), IP: ip, Device: fmt.Sprintf("fp-%016x", n)}, ip: ip.String()}
}

// draw returns the same random logins by the given number of people on every run.
func draw(count, people int) []login {
	random := rand.New(rand.NewPCG(1, 2))
	logins := make([]login, count)
	for i := range logins {
		logins[i] = person(random.IntN(people))
	}
	return logins
}

// raised puts a policy's global limit out of reach.
func raised(policy guard.Policy) guard.Policy {
	for i, rule := range policy.Rules {
		if rule.By == dimensions.Global {
			policy.Rules[i].Limit = outOfReach
		}
	}
	return policy
}

func basicPolicy() guard.Policy {
	return raised(must(guard.LoadPolicy("../examples/policies/basic.yaml")))
}
