package main

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// floor is no limiter: it only reads and writes the three keys of each check, 32 checks a call, and
// decides nothing. No design with an expiring key for each user, address and device can cost Redis less.
func floor(load []login) *trial {
	const batch = 32
	script := redis.NewScript(`local logs = redis.call('MGET', unpack(KEYS))
		for i = 1, #KEYS do redis.call('SET', KEYS[i], (logs[i] or '') .. ARGV[1], 'PX', '60000') end
		return 1`)
	return new(trial(func(r *rig) result {
		before := r.cpuSeconds()
		for logins := range slices.Chunk(load, batch) {
			var keys []string
			for i := range logins {
				keys = append(keys, rivalKeys(&logins[i])[:3]...)
			}
			check(script.Run(context.Background(), r.client, keys, "an 18-byte  entry.").Err())
		}
		return result{redisMicros: (r.cpuSeconds() - before) / float64(len(load)) * 1e6, allowedShare: 1}
	}))
}
