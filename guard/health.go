package guard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/slidinglog"
)

// Health is the state of the store.
type Health struct {
	// Store is "redis" or "embedded".
	Store string
	// Ready is whether checks get decisions. It stays true through an outage, except in [OutageDeny].
	Ready bool
	// Outage is why the store takes no writes, or nil if it does. It may name hosts.
	Outage error

	// EvictionPolicy is Redis's maxmemory-policy if that may throw live counts away, and empty if not.
	EvictionPolicy string
	// EvictedKeys is how many keys, of any application, Redis has evicted since it started.
	EvictedKeys int64
	// MemoryUsed and MaxMemory are the embedded store's, in bytes. With Redis that is the fallback.
	MemoryUsed, MaxMemory int64
}

const (
	// healthMaxAge keeps callers of Health from becoming a load on the store.
	healthMaxAge = 250 * time.Millisecond
	// greetingPatience lets a first connection finish its handshakes, or its retries and name their cause.
	greetingPatience = 2 * time.Second
)

type healthCache struct {
	mutex  sync.Mutex
	health Health
	at     time.Time
}

// Health tries the store, unless that was done a moment ago. It takes twice the timeout at most.
func (g *Guard) Health(ctx context.Context) Health {
	cache := &g.health
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if time.Since(cache.at) > healthMaxAge {
		// Others are served this result, so one caller's leaving must not spoil it.
		cache.health, cache.at = g.examine(context.WithoutCancel(ctx), cache.health), time.Now()
	}
	return cache.health
}

func (g *Guard) examine(ctx context.Context, last Health) Health {
	health := Health{Store: "embedded", EvictionPolicy: last.EvictionPolicy, EvictedKeys: last.EvictedKeys}
	if g.embedded != nil {
		health.MemoryUsed, health.MaxMemory = g.embedded.MemoryUsed(), g.config.MaxMemory
	}
	if err := g.claimRealms(ctx); errors.Is(g.explain(ctx, err), autherrors.StoreUnavailable) {
		health.Outage = err
	} else {
		g.outage.storeAnswered()
	}
	health.Ready = health.Outage == nil || g.redis != nil && g.config.OnOutage != OutageDeny
	if g.redis == nil {
		return health
	}

	health.Store = "redis"
	// A silent server would hold one more of the client's connections each time.
	if health.Outage != nil && !errors.Is(health.Outage, slidinglog.ErrFull) {
		return health
	}
	ctx, cancel := context.WithTimeout(ctx, g.config.Timeout)
	defer cancel()
	// Many managed servers and ACLs hide INFO, so its failure is no fault.
	if eviction, err := g.redis.Eviction(ctx); err == nil {
		health.EvictionPolicy, health.EvictedKeys = eviction.Policy, eviction.Keys
	}
	if health.EvictionPolicy != "" && health.EvictionPolicy != last.EvictionPolicy {
		g.config.Logger.Warn("Redis may evict live counts when it is full, which frees whoever they refuse: set maxmemory-policy to noeviction",
			"maxmemory_policy", health.EvictionPolicy)
	}
	return health
}

// claimRealms tries every realm, since on a Cluster they live on different shards.
func (g *Guard) claimRealms(ctx context.Context) error {
	var group errgroup.Group
	for name, realm := range g.inForce.Load().realms {
		if name != "" {
			group.Go(func() error { return realm.table.Claim(ctx) })
		}
	}
	return group.Wait()
}

// greetStore refuses a Redis that no waiting will make usable.
func (g *Guard) greetStore(ctx context.Context) error {
	if g.redis == nil {
		return nil
	}
	patience, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	err := g.redis.Connect(patience, g.config.Prefix)
	if err == nil {
		err = g.claimRealms(ctx)
	} else if !slidinglog.IsMisconfigured(err) {
		g.outage.storeFailed(err)
	}
	if slidinglog.IsMisconfigured(err) {
		return fmt.Errorf("cannot use Redis: %w", err)
	}
	g.Health(ctx)
	return ctx.Err()
}
