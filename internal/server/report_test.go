package server_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/internal/testkit"
)

// logIn checks an attempt that must pass, and reports it with more fields.
func (c *client) logIn(attempt, more fields) answer {
	c.t.Helper()
	report := fields{"attempt_id": c.post("/check", attempt).is(200, nil).body["attempt_id"]}
	maps.Copy(report, attempt)
	maps.Copy(report, more)
	return c.post("/report", report).is(200, nil)
}

func TestOutcomesGiveBackWhatTheyEarn(t *testing.T) {
	c, attempt := start(t, guard.Config{}, ""), fields{"user": "mara", "ip": home}
	for _, step := range []struct {
		report fields
		left   int
	}{
		{fields{"outcome": "failure"}, 4},
		{fields{"outcome": "error"}, 4},
		{fields{"outcome": "failure", "password_digest": "old"}, 3},
		{fields{"outcome": "failure", "password_digest": "old"}, 3},
		{fields{"outcome": "success"}, 5},
	} {
		c.logIn(attempt, step.report)
		c.get("/remaining?user=mara").is(200, fields{"remaining": step.left})
	}
}

func TestAnInventedIDGivesBackNothing(t *testing.T) {
	c := start(t, guard.Config{}, "")
	c.check("mara", home)
	c.post("/report", fields{"user": "mara", "ip": home, "outcome": "success", "attempt_id": "0f8fad5b-d9cb-469f-a165-70867728950e"}).is(200, fields{"device_token": nil})
	c.get("/remaining?user=mara").is(200, fields{"remaining": 4})
}

func TestTheOwnersDeviceGetsInUntilARecoveryReplacesIt(t *testing.T) {
	testkit.OnBothStores(t, func(t *testing.T, config guard.Config) {
		c := start(t, config, "")
		token := c.logIn(fields{"user": "mara", "ip": home}, fields{"outcome": "success", "account": "42"}).body["device_token"]
		for range 5 {
			c.check("MARA", "198.51.100.9").is(200, nil)
		}
		c.check("mara", home).is(429, nil)
		c.post("/check", fields{"user": "mara", "ip": home, "device_token": token}).is(200, fields{"trusted": true})
		c.get("/remaining?user=mara", fmt.Sprint("X-Device-Token: ", token)).is(200, fields{"trusted": true, "remaining": 4})

		renewed := c.post("/recover", fields{"user": "mara", "account": "42"}).is(200, nil).body["device_token"]
		c.post("/check", fields{"user": "mara", "ip": home, "device_token": token}).is(429, nil)
		c.post("/check", fields{"user": "mara", "ip": home, "device_token": renewed}).is(200, fields{"trusted": true})
	})
}
