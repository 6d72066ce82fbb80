package slidinglog

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

// IsMisconfigured reports whether an error will last until someone changes a setting, as with a
// wrong password, a missing permission or an untrusted certificate.
func IsMisconfigured(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, ErrOtherSecret) {
		return true
	}
	_, speaksNoTLS := errors.AsType[tls.RecordHeaderError](err)
	if failure, ok := errors.AsType[*net.OpError](err); speaksNoTLS || ok && failure.Op == "remote error" { // A TLS alert.
		return true
	}
	if _, answered := errors.AsType[redis.Error](err); !answered {
		return false
	}
	passing := []string{"LOADING", "BUSY", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "NOREPLICAS", "MISCONF", "OOM", "max number of clients"}
	return !slices.ContainsFunc(passing, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// Connect runs an empty script where the prefix's top realm lives. It returns when ctx ends, whatever
// the client does.
func (r *Redis) Connect(ctx context.Context, prefix string) error {
	keys := []string{realmNamespace(prefix, "")}
	return explainNil(within(ctx, func() error { return r.Client.Eval(ctx, "return 1", keys).Err() }))
}

func within(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("redis gave no answer: %w", ctx.Err())
	}
}

// explainNil is for the error of a script that never returns nil.
func explainNil(err error) error {
	if errors.Is(err, redis.Nil) {
		return fmt.Errorf("no Sentinel knows a master by that master_name: %w", err)
	}
	return err
}

// Eviction is what Redis says about throwing keys away, which would free whoever they refuse.
type Eviction struct {
	// Policy is the maxmemory-policy of a server that may evict. It is empty if none may.
	Policy string
	// Keys is how many keys, of any application, the servers have evicted since they started.
	Keys int64
}

// Eviction asks every master for its INFO. It returns when ctx ends, whatever the client does.
func (r *Redis) Eviction(ctx context.Context) (Eviction, error) {
	var mutex sync.Mutex
	var total Eviction
	add := func(ctx context.Context, server redis.Cmdable) error {
		info := redis.NewInfoCmd(ctx, "info")
		if _, err := server.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Process(ctx, info) }); err != nil {
			return err
		}
		evicted, _ := strconv.ParseInt(info.Item("Stats", "evicted_keys"), 10, 64) // Absent means none.
		mutex.Lock()
		defer mutex.Unlock()
		total.Keys += evicted
		if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" && info.Item("Memory", "maxmemory") != "0" {
			total.Policy = policy
		}
		return nil
	}

	err := within(ctx, func() error {
		if cluster, ok := r.Client.(*redis.ClusterClient); ok {
			return cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return add(ctx, master) })
		}
		return add(ctx, r.Client)
	})
	if err != nil {
		return Eviction{}, err
	}
	return total, nil
}
