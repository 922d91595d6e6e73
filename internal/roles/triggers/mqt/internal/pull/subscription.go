package pull

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

const (
	// maxBatch keeps a batch of the largest messages below the 64 MiB at which a server drops a client.
	maxBatch = 48
	// linger is how long a subscription that stops listens for what the broker has already sent it.
	linger = 100 * time.Millisecond
)

// Subscription is a [source.Subscription], but for Publish.
type Subscription struct {
	binding  Binding
	consumer jetstream.Consumer
	conn     *nats.Conn
	lost     chan nats.Status
	window   int

	// batch is the pull that is under way, if one is.
	batch  jetstream.MessageBatch
	cancel context.CancelFunc

	mu sync.Mutex
	// taken has the ids of the messages that count against the window.
	taken map[string]bool
	// room gets a value when a pull has become worth making.
	room chan struct{}
}

// Subscribe binds the trigger's consumer, which it creates if need be.
func Subscribe(ctx context.Context, request source.Request, binding Binding) (*Subscription, error) {
	js, err := binding.Broker.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	if binding.Header == nil {
		binding.Header = PlainHeader
	}
	s := &Subscription{
		binding: binding, conn: js.Conn(), lost: js.Conn().StatusChanged(nats.RECONNECTING, nats.DISCONNECTED, nats.CLOSED),
		window: request.Window, taken: map[string]bool{}, room: make(chan struct{}, 1),
	}
	if s.consumer, err = bind(ctx, request, binding); err != nil {
		s.Close()
		return nil, binding.Broker.Explain(err)
	}
	if s.consumer.CachedInfo().Config.MaxAckPending == 1 {
		s.window = maxBatch // The broker sends one at a time, and a standing pull saves asking for each.
	}
	return s, nil
}

// Next implements [source.Subscription]. Once it has failed, nothing more is sent here, so what
// the caller releases goes to another subscription.
func (s *Subscription) Next(ctx context.Context) (source.Message, error) {
	next, err := s.next(ctx)
	if err != nil {
		s.stopPulling()
		return nil, err
	}
	return next, nil
}

func (s *Subscription) next(ctx context.Context) (*message, error) {
	for ctx.Err() == nil {
		arrivals, err := s.pull()
		if err != nil {
			return nil, s.explain(err)
		}
		select {
		case received, more := <-arrivals:
			if more {
				return s.take(received)
			}
			s.cancel()
			if err, s.batch = s.batch.Error(), nil; err != nil {
				return nil, s.explain(err)
			}
		case <-s.room:
		case <-s.lost:
			return nil, fmt.Errorf("the connection to %s was lost", s.binding.Broker)
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// pull returns the messages of the current batch. It starts one if there is room, and is otherwise nil.
func (s *Subscription) pull() (<-chan jetstream.Msg, error) {
	if s.batch == nil {
		s.mu.Lock()
		size := s.batchSize()
		s.mu.Unlock()
		if size == 0 {
			return nil, nil
		}
		if most := s.consumer.CachedInfo().Config.MaxRequestBatch; most > 0 {
			size = min(size, most)
		}
		ctx, cancel := context.WithCancel(context.Background())
		batch, err := s.consumer.Fetch(size, jetstream.FetchContext(ctx))
		if err != nil {
			cancel()
			return nil, err
		}
		s.batch, s.cancel = batch, cancel
	}
	return s.batch.Messages(), nil
}

// batchSize is zero until a third of the window is free.
func (s *Subscription) batchSize() int {
	if free := s.window - len(s.taken); 3*free >= s.window {
		return min(free, maxBatch)
	}
	return 0
}

func (s *Subscription) take(received jetstream.Msg) (*message, error) {
	place, err := received.Metadata()
	if err != nil {
		return nil, s.explain(err)
	}
	// The time tells it from a message with the same number in an earlier stream of the same name.
	m := &message{received: received, from: s, published: place.Timestamp, id: fmt.Sprintf("%d-%x", place.Sequence.Stream, place.Timestamp.UnixNano())}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[m.id] = true
	return m, nil
}

func (s *Subscription) makeRoom(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.taken, id); s.batchSize() > 0 {
		select {
		case s.room <- struct{}{}:
		default:
		}
	}
}

// stopPulling gives back the messages that have arrived and not been taken.
func (s *Subscription) stopPulling() {
	if s.batch == nil {
		return
	}
	defer s.cancel()
	defer time.AfterFunc(linger, s.cancel).Stop()
	var untaken []jetstream.Msg
	for received := range s.batch.Messages() {
		untaken = append(untaken, received)
	}
	for _, received := range untaken { // Not sooner, or they would come straight back.
		giveBack(received)
	}
	s.batch = nil
}

func (s *Subscription) explain(err error) error {
	if errors.Is(err, jetstream.ErrConsumerDeleted) || errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("the trigger's consumer is gone from %s", s.binding.Broker)
	}
	return s.binding.Broker.Explain(err)
}

// KeepAliveInterval implements [source.Subscription].
func (s *Subscription) KeepAliveInterval() time.Duration { return ackWait / 4 }

// Close implements [source.Subscription]. Messages that were taken can still be acknowledged.
func (s *Subscription) Close() {
	s.stopPulling()
	s.conn.RemoveStatusListener(s.lost)
}

// Remove implements [source.Subscription].
func (s *Subscription) Remove(ctx context.Context) error {
	s.Close()
	err := s.binding.Stream.DeleteConsumer(ctx, s.consumer.CachedInfo().Name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return s.binding.Broker.Explain(err)
}
