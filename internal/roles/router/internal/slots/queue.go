package slots

import (
	"container/list"
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/socket"
	"example.com/fission-bundle/types"
)

// holding is a lease, as its borrower sees it. Its queue's lock covers what changes.
type holding struct {
	lease.Grant
	queue    *queue
	backend  *proxy.Backend
	inFlight int
	lastUsed time.Time
	// closed holdings take no more requests, and are returned when they have none.
	closed   bool
	recalled atomic.Bool
	// retired is what the pool manager has been told about the instance, if anything.
	retired *lease.Retire
}

// waiter is a request with no slot yet.
type waiter struct {
	done chan struct{} // Closed once holding or err is set.
	*holding
	err     error
	expires time.Time
	// trace names the span of its wait. It is nil if tracing is off.
	trace http.Header
}

// queue is one function's slots, and the requests that wait for one. No request waits while a slot
// is free.
type queue struct {
	bank *Bank
	uid  k8stypes.UID

	mu       sync.Mutex
	open     []*holding // Oldest first.
	waiters  list.List
	inFlight int
	onceOnly bool
	gone     bool

	asked     int
	reviewing bool
	// waited is set if a request has joined the queue since the last review.
	waited   bool
	scaler   scaler
	finished int
	// progressed is when a request last finished, or began with no other running.
	progressed time.Time
}

func (q *queue) acquire(ctx context.Context, spec *types.FunctionSpec) (*holding, error) {
	q.mu.Lock()
	if h := q.vacancy(); h != nil {
		q.occupy(h)
		q.mu.Unlock()
		return h, nil
	}
	// Long enough for a wedged instance to time out, and its replacement to load.
	w := &waiter{done: make(chan struct{}), expires: time.Now().Add(spec.Timeout() + spec.LoadTimeout())}
	waiting, span := q.bank.tracer.Start(ctx, "await slot")
	defer span.End()
	if q.bank.tracer != nil {
		w.trace = http.Header{}
		q.bank.tracer.Inject(waiting, w.trace)
	}
	place, err := q.enqueue(w, spec)
	q.mu.Unlock()
	if err != nil {
		return nil, err
	}

	select {
	case <-w.done:
		if w.err != nil || socket.CheckCaller(ctx) == nil {
			return w.holding, w.err
		}
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiters.Remove(place) // Does nothing if it has been served meanwhile.
	if w.holding != nil {
		q.vacate(w.holding)
	}
	return nil, ctx.Err()
}

func (q *queue) enqueue(w *waiter, spec *types.FunctionSpec) (*list.Element, error) {
	if q.gone {
		return nil, ErrDeleted
	}
	if q.waiters.Len() >= q.bank.depth {
		return nil, ErrFull
	}
	place := q.waiters.PushBack(w)
	q.onceOnly, q.waited = spec.OnceOnly, true
	q.restateWant()
	if !q.reviewing {
		q.reviewing = true
		time.AfterFunc(reviewInterval, q.review)
	}
	return place, nil
}

// vacancy prefers the oldest instance that has no request, so that under light load the others go
// idle and are reaped.
func (q *queue) vacancy() (best *holding) {
	if q.waiters.Len() > 0 {
		return nil
	}
	for _, h := range q.open {
		if h.inFlight == 0 {
			return h
		}
		if h.inFlight < h.Slots && (best == nil || h.inFlight < best.inFlight) {
			best = h
		}
	}
	return best
}

func (q *queue) occupy(h *holding) {
	if q.inFlight == 0 {
		q.progressed = time.Now()
	}
	q.inFlight++
	h.inFlight++
	if h.Once {
		q.retire(h, "")
	}
}

func (q *queue) release(h *holding, fault string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished++
	q.progressed = time.Now()
	h.lastUsed = q.progressed
	if fault != "" {
		q.retire(h, fault)
	}
	q.vacate(h)
}

func (q *queue) vacate(h *holding) {
	q.inFlight--
	h.inFlight--
	if h.closed {
		q.returnIfUnused(h)
	} else {
		q.offer(h)
	}
}

// offer gives a holding's free slots to those who have waited longest.
func (q *queue) offer(h *holding) {
	for q.waiters.Len() > 0 && !h.closed && h.inFlight < h.Slots {
		w := q.waiters.Remove(q.waiters.Front()).(*waiter)
		q.occupy(h)
		w.holding = h
		close(w.done)
	}
}

func (q *queue) add(h *holding) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open = append(q.open, h)
	q.offer(h)
	q.restateWant()
}

func (q *queue) recall(h *holding) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !h.closed {
		q.close(h)
		q.returnIfUnused(h)
	}
	if h.inFlight > 0 {
		q.bank.send(lease.Message{Report: &lease.Report{Leases: []lease.Use{h.use()}}})
	}
}

// close restates the want, so that the pool manager does not replace a lease that nobody waits for.
func (q *queue) close(h *holding) {
	h.closed = true
	q.open = slices.DeleteFunc(q.open, func(other *holding) bool { return other == h })
	q.restateWant()
}

func (q *queue) retire(h *holding, fault string) {
	q.close(h)
	if h.retired == nil || h.retired.Fault == "" {
		h.retired = &lease.Retire{Lease: h.Lease, Fault: fault}
		q.bank.send(lease.Message{Retire: h.retired})
	}
}

func (q *queue) returnIfUnused(h *holding) {
	if h.inFlight == 0 {
		h.backend.Close()
		q.bank.giveBack(h)
	}
}

func (h *holding) use() lease.Use {
	if h.inFlight > 0 {
		return lease.Use{Lease: h.Lease, Busy: true, Closed: h.closed}
	}
	return lease.Use{Lease: h.Lease, Idle: time.Since(h.lastUsed)}
}

// fail answers every waiting request with an error.
func (q *queue) fail(err error) {
	for q.waiters.Len() > 0 {
		w := q.waiters.Remove(q.waiters.Front()).(*waiter)
		w.err = err
		close(w.done)
	}
}

// expire fails the requests that have waited too long. Reviews call it, which spares each a timer.
func (q *queue) expire(now time.Time) {
	for place := q.waiters.Front(); place != nil; {
		w, next := place.Value.(*waiter), place.Next()
		if now.After(w.expires) {
			q.waiters.Remove(place)
			w.err = ErrWaitedTooLong
			close(w.done)
		}
		place = next
	}
}
