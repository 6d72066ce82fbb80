package guard

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"
)

const (
	eventQueueLength = 1024
	// The last places in a queue are kept for the events that no client can cause.
	eventQueueReserve = 128
	// Events about attempts are logged at this pace at most, so that a flood cannot fill the disk.
	loggedPerSecond = 1
	loggedBurst     = 200
	// deliveryGrace is how long Close waits for a receiver.
	deliveryGrace = 2 * time.Second
)

// events takes events off the path of the work that caused them. Each receiver has a queue of its own,
// so a slow one delays no other.
type events struct {
	config *Config
	// announced is the counts that have had their event for now.
	announced memo
	logPace   *rate.Limiter
	unlogged  atomic.Int64

	logQueue   chan Event
	queues     []chan Event
	closing    chan struct{}
	closeOnce  sync.Once
	delivering sync.WaitGroup
}

func newEvents(config *Config) *events {
	e := &events{config: config, announced: newMemo(config.now), logPace: rate.NewLimiter(loggedPerSecond, loggedBurst), closing: make(chan struct{})}
	e.logQueue = e.deliverTo(e.log)
	if config.OnEvent != nil {
		e.subscribe(config.OnEvent)
	}
	return e
}

// subscribe must be called before the first event.
func (e *events) subscribe(receive func(Event)) { e.queues = append(e.queues, e.deliverTo(receive)) }

func (e *events) deliverTo(receive func(Event)) chan Event {
	queue := make(chan Event, eventQueueLength)
	e.delivering.Go(func() {
		for {
			select {
			case event := <-queue:
				receive(event)
			case <-e.closing:
				for range len(queue) {
					receive(<-queue)
				}
				return
			}
		}
	})
	return queue
}

// announceOnce announces something about a rule, unless that was done for this count within its window.
func (e *events) announceOnce(kind EventKind, r *request, rule *trackRule) {
	key, quiet := r.key(rule), rule.Window
	if e.announced.left(key) > 0 {
		return
	}
	if rule.applied.Shared {
		quiet = max(quiet, time.Minute)
	}
	if e.announced.noteFirst(key, quiet) {
		event := r.event(kind)
		event.Rule, event.Dimension = rule.Name, rule.By
		e.announce(event)
	}
}

func (e *events) announce(event Event) {
	event = e.publish(event)
	if event.Rule != "" && !e.logPace.Allow() || !offer(e.logQueue, event) {
		e.unlogged.Add(1)
	}
}

// audit logs the event before it returns, so that no flood or crash can lose the record.
func (e *events) audit(event Event) { e.log(e.publish(event)) }

func (e *events) publish(event Event) Event {
	event.ID, event.Time = uuid.New(), e.config.now()
	for _, queue := range e.queues {
		offer(queue, event)
	}
	return event
}

func offer(queue chan<- Event, event Event) bool {
	if event.Rule != "" && len(queue) >= eventQueueLength-eventQueueReserve {
		return false
	}
	select {
	case queue <- event:
		return true
	default:
		return false
	}
}

func (e *events) log(event Event) {
	attributes := event.attributes()
	if unlogged := e.unlogged.Swap(0); unlogged > 0 {
		attributes = append(attributes, slog.Int64("events_not_logged", unlogged))
	}
	e.config.Logger.LogAttrs(context.Background(), event.level(), "authguard event", attributes...)
}

func (e *events) close() {
	e.closeOnce.Do(func() { close(e.closing) })
	e.announced.close()
	delivered := make(chan struct{})
	go func() {
		e.delivering.Wait()
		close(delivered)
	}()
	select {
	case <-delivered:
	case <-time.After(deliveryGrace):
	}
}
