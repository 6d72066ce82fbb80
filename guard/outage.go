package guard

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	autherrors "github.com/authguard/authguard/errors"
	"github.com/authguard/authguard/slidinglog"
)

var errNoRoom = errors.New("the embedded store is at its memory bound")

// calmBeforeUp keeps a store that fails now and then from being announced up and down all the time.
const calmBeforeUp = time.Second

// outage knows whether the store is failing, and what to carry into the time when it is.
type outage struct {
	events *events
	// refusals is what Redis has refused, so that an outage frees nobody.
	refusals memo

	isDown      atomic.Bool
	mutex       sync.Mutex
	lastFailure time.Time
}

func newOutage(events *events) *outage {
	return &outage{events: events, refusals: newMemo(events.config.now)}
}

func (o *outage) close() { o.refusals.close() }

func (o *outage) storeFailed(cause error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.lastFailure = time.Now()
	if !o.isDown.Swap(true) {
		o.events.announce(Event{Kind: StoreDown, Detail: cause.Error()})
	}
}

func (o *outage) storeAnswered() {
	if !o.isDown.Load() {
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if time.Since(o.lastFailure) >= calmBeforeUp && o.isDown.Swap(false) {
		o.events.announce(Event{Kind: StoreUp})
	}
}

// explain turns the store's error into the guard's. Neither load nor a caller who left is an outage.
func (g *Guard) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, slidinglog.ErrOverloaded):
		return overloaded(err)
	}
	g.outage.storeFailed(err)
	return &autherrors.Error{Code: autherrors.StoreUnavailable, RetryAfter: time.Second, Cause: err}
}

// ridesOut is whether err is an outage that logins should not notice.
func (g *Guard) ridesOut(err error) bool {
	return g.redis != nil && g.config.OnOutage != OutageDeny && errors.Is(err, autherrors.StoreUnavailable)
}

// question is Check or Inspect.
type question func(*slidinglog.Table, context.Context, *slidinglog.Query) (slidinglog.Answer, error)

// ask puts a question to the store or, failing that, answers it as the outage mode says.
func (g *Guard) ask(ctx context.Context, r *request, put question) (answer slidinglog.Answer, degraded bool, err error) {
	answer, err = put(r.realm.table, ctx, &r.query)
	if err == nil {
		if r.isCheck() && answer.Verdict == slidinglog.Passed {
			g.outage.storeAnswered()
		}
		if r.realm.fallback != nil && r.isCheck() {
			g.outage.remember(r, &answer)
		}
		return answer, false, nil
	}
	if err = g.explain(ctx, err); !g.ridesOut(err) {
		return answer, false, err
	}
	if r.realm.fallback == nil {
		return slidinglog.Answer{Verdict: slidinglog.Passed, Time: g.config.now()}, true, nil
	}

	recalled := g.outage.recall(r)
	if recalled.Verdict == slidinglog.Passed {
		answer, err = put(r.realm.fallback, ctx, &r.query)
	} else {
		answer, err = r.realm.fallback.Inspect(ctx, &r.query)
		answer = overlay(answer, recalled)
	}
	return answer, true, g.explain(ctx, err)
}

// isCheck is whether the request is to be counted, and so has an id.
func (r *request) isCheck() bool { return r.query.ID != 0 }
