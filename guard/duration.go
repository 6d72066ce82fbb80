package guard

import (
	"fmt"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

const day = 24 * time.Hour

// ParseDuration reads a duration as policies write it, such as 500ms, 1m, 1h30m or 90d.
func ParseDuration(text string) (time.Duration, error) {
	// A capital M is left to be refused, since it could mean months.
	plain := strings.NewReplacer(" ", "", "MS", "ms", "S", "s", "H", "h", "D", "d").Replace(text)
	duration, err := str2duration.ParseDuration(plain)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration: write a number and a unit (ms, s, m, h or d), such as 15m", text)
	}
	return duration, nil
}

// FormatDuration writes a duration in the largest unit that divides it. One day is written 24h.
func FormatDuration(d time.Duration) string {
	for _, unit := range []struct {
		name        string
		size, least time.Duration
	}{{"d", day, 2 * day}, {"h", time.Hour, 1}, {"m", time.Minute, 1}, {"s", time.Second, 0}, {"ms", time.Millisecond, 0}} {
		if d >= unit.least && d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
	}
	return d.String()
}
