// Package slots is the router's side of leases: it holds them, gives requests their slots, queues
// those that find none, and asks the pool manager for more.
package slots

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// Why a request got no slot.
var (
	ErrFull          = errors.New("the queue is full")
	ErrWaitedTooLong = errors.New("no slot came free in time")
	ErrDeleted       = errors.New("the function has been deleted")
)

// Refusal is the pool manager's reason for having no instance to lend.
type Refusal struct{ lease.Refuse }

func (r *Refusal) Error() string { return r.Refuse.Error.Message }

// Bank holds one router's leases.
type Bank struct {
	router string
	depth  int
	queues sync.Map // From a function's UID to its *queue.
	outbox traffic.Outbox
	tracer *tracing.Tracer
	touch  touch

	// mu is taken after a queue's lock, and only to talk to the pool manager: a request that finds a
	// free slot takes the lock of its own function alone.
	mu        sync.Mutex
	conn      lease.Conn    // Nil between conversations.
	ended     chan struct{} // Closed when that conversation ends.
	left      bool          // Set once the router has said goodbye.
	sentBatch uint64        // The last batch of traffic that this conversation has carried.
	roster    []string
	holdings  map[lease.ID]*holding
}

// NewBank returns the bank of the router with that id. Up to depth requests may wait for each function.
func NewBank(router string, depth int, meters *traffic.Meters, tracer *tracing.Tracer) *Bank {
	return &Bank{router: router, depth: depth, outbox: traffic.Outbox{Meters: meters}, tracer: tracer, holdings: map[lease.ID]*holding{},
		touch: touch{origin: time.Now()}}
}

// Open prepares for requests to a function.
func (b *Bank) Open(function k8stypes.UID) { b.queueOf(function) }

func (b *Bank) queueOf(function k8stypes.UID) *queue {
	q, found := b.queues.Load(function)
	if !found {
		q, _ = b.queues.LoadOrStore(function, &queue{bank: b, uid: function})
	}
	return q.(*queue)
}

// Forget fails the requests that wait for a deleted function. The pool manager recalls its leases.
func (b *Bank) Forget(function k8stypes.UID) {
	if entry, found := b.queues.LoadAndDelete(function); found {
		q := entry.(*queue)
		q.mu.Lock()
		defer q.mu.Unlock()
		q.gone = true
		q.fail(ErrDeleted)
		q.ask(0)
	}
}

// Load is how many of a function's requests wait for a slot, and how many have one.
func (b *Bank) Load(function k8stypes.UID) (waiting, inFlight int) {
	entry, found := b.queues.Load(function)
	if !found {
		return 0, 0
	}
	q := entry.(*queue)
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiters.Len(), q.inFlight
}

// Use waits for a slot on an instance of a function or a version, and holds it while call runs. If call
// returns a fault, that instance gets no more requests.
func (b *Bank) Use(ctx context.Context, lessor k8stypes.UID, spec *types.FunctionSpec, call func(*proxy.Backend) (fault string)) error {
	entry, found := b.queues.Load(lessor)
	if !found {
		return ErrDeleted
	}
	q := entry.(*queue)
	h, err := q.acquire(ctx, spec)
	if err != nil {
		return err
	}
	if b.tracer != nil {
		trace.SpanFromContext(ctx).SetAttributes(attribute.String("fission.instance", h.Instance))
	}
	fault := "the router failed during a request" // If call panics, the instance may still be at work.
	defer func() { q.release(h, fault) }()
	fault = call(h.backend)
	return nil
}
