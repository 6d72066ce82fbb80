package slidinglog

import "time"

// Algorithm is how a rule counts.
type Algorithm string

// The algorithms. All but SlidingLog are meters, which keep no record of single attempts.
const (
	SlidingLog    Algorithm = "sliding_log"
	FixedWindow   Algorithm = "fixed_window"
	SlidingWindow Algorithm = "sliding_window"
	TokenBucket   Algorithm = "token_bucket"
	LeakyBucket   Algorithm = "leaky_bucket"
)

type algorithmRow struct {
	algorithm Algorithm
	// file, under lua/, defines function.
	file, function string
	// letter stands for a meter in its keys. It is part of the stored format.
	letter   string
	capacity func(Rule) int
	// memory is how long an attempt can still change a decision.
	memory func(Rule) time.Duration
}

func algorithmRows() []algorithmRow {
	limit := func(r Rule) int { return r.Limit }
	drained := func(r Rule) time.Duration {
		return time.Duration(int64(r.Burst+1)*r.Window.Milliseconds()/int64(r.Limit)+1) * time.Millisecond
	}
	return []algorithmRow{
		{SlidingLog, "sliding_log", "slidingLog", "", limit, func(r Rule) time.Duration { return r.Window + r.Lockout }},
		{FixedWindow, "fixed_window", "fixedWindow", "x", limit, func(r Rule) time.Duration { return r.Window }},
		{SlidingWindow, "sliding_window", "slidingWindow", "w", limit, func(r Rule) time.Duration { return 2 * r.Window }},
		{TokenBucket, "bucket", "bucket", "t", func(r Rule) int { return r.Burst }, drained},
		{LeakyBucket, "bucket", "bucket", "l", func(r Rule) int { return r.Burst + 1 }, drained},
	}
}

// Algorithms returns every algorithm.
func Algorithms() []Algorithm {
	var all []Algorithm
	for _, row := range algorithmRows() {
		all = append(all, row.algorithm)
	}
	return all
}

// row treats an unknown algorithm as the sliding log.
func (a Algorithm) row() algorithmRow {
	rows := algorithmRows()
	for _, row := range rows {
		if row.algorithm == a {
			return row
		}
	}
	return rows[0]
}

func (r Rule) isMeter() bool { return r.Algorithm.row().letter != "" }
