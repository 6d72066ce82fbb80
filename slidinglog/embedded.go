package slidinglog

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// EmbeddedConfig sets up an [Embedded] store.
type EmbeddedConfig struct {
	// Clock is required.
	Clock func() time.Time
	// MaxMemory bounds the bytes that the counts take. No live count is ever evicted: at 80% strangers
	// can add no key, at 90% nothing, and at 100% trusted devices cannot either.
	MaxMemory int64
	// DataDir, if set, keeps the counts across restarts. The store closes it.
	DataDir *DataDir
	OnCall  CallObserver
}

// Embedded runs the script in this process, over its own few Redis commands.
type Embedded struct {
	config EmbeddedConfig
	// mutex makes each call atomic, as Redis's one thread does.
	mutex    sync.Mutex
	keyspace *keyspace
	isClosed bool

	stop    chan struct{}
	tending sync.WaitGroup
}

// tendEvery is how often expired keys are freed and changed ones saved.
const tendEvery = 250 * time.Millisecond

// NewEmbedded returns a store that holds the folder's counts, or none. Close it when done.
func NewEmbedded(config EmbeddedConfig) (*Embedded, error) {
	e := &Embedded{config: config, keyspace: newKeyspace(scriptTime(config.Clock())), stop: make(chan struct{})}
	if config.DataDir != nil {
		if err := config.DataDir.load(e.keyspace.put); err != nil {
			return nil, errors.Join(err, config.DataDir.Close())
		}
		e.keyspace.changes = map[string]value{}
	}
	e.tending.Go(func() {
		ticker := time.NewTicker(tendEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				e.tend()
			case <-e.stop:
				return
			}
		}
	})
	return e, nil
}

// Table prepares a plan. Tables of one prefix and realm share their counts.
func (e *Embedded) Table(plan Plan) (*Table, error) {
	table := newTable(plan)
	state := newInterpreter(e.keyspace)
	// The files are run once, and each call enters only run.
	source := table.layout.script(needsAll, scriptOptions{}) + "return function(keys, argument) return run(thePlan, keys, argument) end\n"
	if err := state.DoString(source); err != nil {
		return nil, fmt.Errorf("loading the script: %w", err)
	}
	run := state.Get(-1)
	table.dispatch = func(_ context.Context, b *batch) {
		if table.waiting.Load() > 1 {
			runtime.Gosched() // Callers that the last reply woke are about to join.
		}
		e.mutex.Lock()
		defer e.mutex.Unlock()
		b.finish(e.call(table, state, run, table.seal(b)))
	}
	return table, nil
}

func (e *Embedded) call(table *Table, state *lua.LState, run lua.LValue, operations []*operation) ([]reply, error) {
	if e.isClosed {
		return nil, ErrClosed
	}
	if e.config.OnCall != nil {
		defer func(began time.Time) { e.config.OnCall(len(operations), time.Since(began)) }(time.Now())
	}
	now := scriptTime(e.config.Clock())
	e.keyspace.setTime(now)
	_, isBlocking := e.keyspace.get(table.anyBlockKey)
	c := table.encode(callHead{number: 1, time: now, marksPassed: e.marksPassed(), withBlocks: isBlocking}, operations)

	keys := state.CreateTable(len(c.keys), 0)
	for i, key := range c.keys {
		keys.RawSetInt(i+1, lua.LString(key))
	}
	if err := state.CallByParam(lua.P{Fn: run, NRet: 1, Protect: true}, keys, lua.LString(c.argument)); err != nil {
		return nil, err
	}
	defer state.Pop(1)
	return decode(lua.LVAsString(state.Get(-1)), len(operations))
}

func (e *Embedded) marksPassed() (marks uint8) {
	for _, percent := range [...]int64{80, 90, 100} {
		if e.MemoryUsed() >= e.config.MaxMemory/100*percent {
			marks++
		}
	}
	return marks
}

// MemoryUsed returns the bytes that count against [EmbeddedConfig.MaxMemory].
func (e *Embedded) MemoryUsed() int64 { return e.keyspace.bytes.Load() }

func (e *Embedded) tend() {
	e.mutex.Lock()
	now := scriptTime(e.config.Clock())
	e.keyspace.setTime(now)
	changes := e.keyspace.takeChanges()
	e.mutex.Unlock()

	e.keyspace.values.CleanUp()
	if e.config.DataDir != nil {
		e.config.DataDir.save(changes, now)
	}
}

// Close saves what has changed and lets go of the folder.
func (e *Embedded) Close() error {
	e.mutex.Lock()
	wasClosed := e.isClosed
	e.isClosed = true
	e.mutex.Unlock()
	if wasClosed {
		return nil
	}

	close(e.stop)
	e.tending.Wait()
	e.tend()
	e.keyspace.values.StopAllGoroutines()
	if e.config.DataDir != nil {
		return e.config.DataDir.Close()
	}
	return nil
}
