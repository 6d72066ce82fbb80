package slidinglog

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"
)

const (
	// With two calls in flight, Redis works on one while the other is being filled.
	laneCount = 2
	// Spare lanes take the batches that have waited a tenth of the timeout for a distant Redis.
	spareLaneCount = 14

	failuresToTrip = 3
	retryAfterTrip = 500 * time.Millisecond
	// drivenClockSlack keeps Redis, whose clock runs on, from expiring what a driven clock has not.
	drivenClockSlack = time.Hour
)

// Redis is the store that instances share.
type Redis struct {
	// Client may have any options: its retries count nothing twice, and its timeouts are not relied on.
	Client redis.UniversalClient
	// Timeout is the longest that an operation takes.
	Timeout time.Duration
	// Clock, if set, replaces Redis's own.
	Clock  func() time.Time
	OnCall CallObserver
}

// redisTable sends one table's batches. A lane is the right to have a call in flight, and is known
// by the key of its receipt.
type redisTable struct {
	*Redis
	table   *Table
	scripts [needsAll + 1]func() *redis.Script
	// isBlocking is whether the last reply saw a block. Until one does, checks carry no block keys.
	isBlocking        atomic.Bool
	lanes, spareLanes chan string
	breaker           *gobreaker.TwoStepCircuitBreaker[struct{}]
	calls             atomic.Int64
	// silentSince is when the first call since the last answer was sent, or nil if none has been.
	silentSince atomic.Pointer[time.Time]
	// roundTrip is the nanoseconds that the last answer took.
	roundTrip   atomic.Int64
	lastFailure atomic.Pointer[error]
}

// Table prepares a plan, without talking to Redis. Tables of one prefix and realm share their counts.
func (r *Redis) Table(plan Plan) *Table {
	options := scriptOptions{receiptTTL: 10*time.Second + 2*r.Timeout}
	if r.Clock != nil {
		options.slack = drivenClockSlack
	}
	table := newTable(plan)
	t := &redisTable{
		Redis: r, table: table,
		lanes:      newLanes(table.layout.namespace, laneCount),
		spareLanes: newLanes(table.layout.namespace, spareLaneCount),
		breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Timeout:     retryAfterTrip,
			ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToTrip },
		}),
	}
	for n := range t.scripts {
		t.scripts[n] = sync.OnceValue(func() *redis.Script {
			return redis.NewScript(table.layout.script(needs(n), options) + "return run(thePlan, KEYS, ARGV[1])\n")
		})
	}
	table.dispatch = t.dispatch
	return table
}

// dispatch spares a lone caller two changes of goroutine if the call cannot keep him past his deadline.
func (t *redisTable) dispatch(caller context.Context, b *batch) {
	deadline := time.Now().Add(t.Timeout)
	isAlone := t.table.waiting.Load() == 1 && len(t.lanes) > 0
	if own, has := caller.Deadline(); isAlone && t.clientKeepsDeadlines() && (!has || own.After(deadline)) {
		t.send(b, deadline)
	} else {
		go t.send(b, deadline) //nolint:gosec // A batch serves many callers, and must outlive its first.
	}
}

func (r *Redis) clientKeepsDeadlines() bool {
	client, ok := r.Client.(*redis.Client)
	return ok && client.Options().ContextTimeoutEnabled && client.Options().ReadTimeout >= 0 && client.Options().WriteTimeout >= 0
}

func newLanes(namespace string, count int) chan string {
	lanes := make(chan string, count)
	for range count {
		lanes <- namespace + "call:" + rand.Text()[:13]
	}
	return lanes
}

// send finishes the batch by the deadline, though the client may hold it much longer.
//
// The call itself has the whole timeout, however much of the batch's went in the queue. Otherwise a
// long queue would cut every call short, and a Redis that is only slow would look like one that is gone.
func (t *redisTable) send(b *batch, deadline time.Time) {
	lane, home := t.takeLane(deadline)
	if t.table.waiting.Load() > 1 {
		runtime.Gosched() // Callers that the last reply woke are about to join.
	}
	operations := t.table.seal(b)
	if home == nil {
		b.finish(nil, t.lateness(nil))
		return
	}
	sent := time.Now()
	tellBreaker, err := t.admit(deadline.Sub(sent))
	if err != nil {
		home <- lane
		b.finish(nil, err)
		return
	}

	t.silentSince.CompareAndSwap(nil, &sent)
	ctx, cancel := context.WithDeadline(context.Background(), sent.Add(t.Timeout))
	defer cancel()
	var once sync.Once
	end := func(replies []reply, err error) {
		once.Do(func() {
			err = t.record(err, len(operations), time.Since(sent))
			tellBreaker(err)
			home <- lane
			b.finish(replies, err)
		})
	}
	defer time.AfterFunc(deadline.Sub(sent), func() {
		b.finish(nil, t.lateness(&sent))
		<-ctx.Done()
		end(nil, ctx.Err())
	}).Stop()
	end(t.call(ctx, lane, operations, t.isBlocking.Load()))
}

// admit says why a batch with this much time left is not to be sent. One whose answer would come too
// late would only count attempts that were turned away, and keep the lane from those who can use it.
func (t *redisTable) admit(timeLeft time.Duration) (tellBreaker func(error), err error) {
	if timeLeft < min(time.Duration(t.roundTrip.Load())*3/2, t.mostOfTimeout()) {
		return nil, t.lateness(nil)
	}
	if tellBreaker, err = t.breaker.Allow(); err != nil {
		return nil, *t.lastFailure.Load()
	}
	return tellBreaker, nil
}

// takeLane returns a lane and where to put it back, or nil if none came free in time.
func (t *redisTable) takeLane(deadline time.Time) (lane string, home chan string) {
	select {
	case lane = <-t.lanes:
		return lane, t.lanes
	default:
	}
	var spareLanes chan string
	patience := time.NewTimer(t.Timeout / 10)
	defer patience.Stop()
	for {
		select {
		case lane = <-t.lanes:
			return lane, t.lanes
		case lane = <-spareLanes:
			return lane, spareLanes
		case <-patience.C:
			if spareLanes != nil {
				return "", nil
			}
			spareLanes = t.spareLanes
			patience.Reset(time.Until(deadline))
		}
	}
}

func (t *redisTable) call(ctx context.Context, lane string, operations []*operation, isBlocked bool) ([]reply, error) {
	var n needs
	if isBlocked {
		n = needsBlocks
	}
	for _, op := range operations {
		n |= op.needs()
	}
	head := callHead{receiptKey: lane, number: t.calls.Add(1), withBlocks: n&needsBlocks != 0}
	if t.Clock != nil {
		head.time = scriptTime(t.Clock())
	}
	c := t.table.encode(head, operations)
	text, err := t.scripts[n]().Run(ctx, t.Client, c.keys, c.argument).Text()
	switch {
	case err == nil:
		t.isBlocking.Store(isBlocking(text))
		return decode(text, len(operations))
	case ctx.Err() != nil:
		// The lane has been handed on, so it must carry no further call of this batch.
	case redis.HasErrorPrefix(err, "BLOCKS"):
		return t.call(ctx, lane, operations, true)
	case redis.HasErrorPrefix(err, "SECRET"):
		return nil, fmt.Errorf("%w (see the key %s)", ErrOtherSecret, t.table.claimKey)
	}
	return nil, explainNil(err)
}

// record takes note of how a call ended, and returns its error as callers should see it.
func (t *redisTable) record(err error, operations int, took time.Duration) error {
	if t.OnCall != nil {
		t.OnCall(operations, took)
	}
	if err == nil {
		t.silentSince.Store(nil)
		t.roundTrip.Store(int64(took))
		return nil
	}
	if took >= t.Timeout {
		err = t.silence()
	}
	t.lastFailure.Store(new(err))
	// A client whose call runs out of time on a dead master would keep to it for a minute.
	if cluster, ok := t.Client.(*redis.ClusterClient); ok {
		cluster.ReloadState(context.Background())
	}
	return err
}

// lateness says whose fault it is that a batch is out of time. It is Redis's only if Redis has left
// the batch's own call, or all calls, unanswered for most of the timeout. Otherwise it is the queue's.
func (t *redisTable) lateness(sent *time.Time) error {
	for _, since := range [...]*time.Time{sent, t.silentSince.Load()} {
		if since != nil && time.Since(*since) >= t.mostOfTimeout() {
			return t.silence()
		}
	}
	return ErrOverloaded
}

func (r *Redis) mostOfTimeout() time.Duration { return r.Timeout * 8 / 10 }

func (r *Redis) silence() error { return fmt.Errorf("redis gave no answer within %s", r.Timeout) }

// scriptTime is never zero, which would mean Redis's own clock.
func scriptTime(t time.Time) int64 { return max(t.UnixMilli(), 1) }
