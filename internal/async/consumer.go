package async

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// claimTime is how long after the last sign of life a call goes to another dispatcher.
	claimTime = 8 * time.Second
	// RenewInterval is the time between those signs.
	RenewInterval = claimTime / 4
	// pullTime is how long a request for a call stands. A broker that restarts forgets it.
	pullTime = 2 * time.Second
	// consumerLinger is how long the broker keeps a consumer that no dispatcher uses.
	consumerLinger = 30 * time.Second
)

// ErrSettled means that a call has ended, or been redriven, and only its acknowledgement was lost.
var ErrSettled = errors.New("the call has been dealt with")

// Consumer takes the calls of one function. All dispatchers share them. It is for one goroutine.
type Consumer struct {
	queue    *Queue
	function Function
	open     jetstream.Consumer // Nil at first, and whenever the broker may have lost it.
}

// Consumer returns one that has not yet asked anything of the broker.
func (q *Queue) Consumer(function Function) *Consumer { return &Consumer{queue: q, function: function} }

// Next waits a moment for a call, and returns nil if none is due. Then empty says whether the
// function has none at all: in hand, or waiting for a retry.
func (c *Consumer) Next(ctx context.Context) (claim *Claim, empty bool, err error) {
	if c.open == nil {
		if err := c.attach(ctx); err != nil || c.open == nil {
			return nil, err == nil, err
		}
	}
	pull, cancel := context.WithTimeout(ctx, pullTime)
	defer cancel()
	message, err := c.open.Next(jetstream.FetchContext(pull))
	if err == nil {
		return &Claim{queue: c.queue, message: message, namespace: c.function.Namespace}, false, nil
	}
	if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		var info *jetstream.ConsumerInfo
		if info, err = c.open.Info(ctx); err == nil {
			return nil, info.NumPending == 0 && info.NumAckPending == 0, nil
		}
	}
	c.open = nil
	return nil, false, c.queue.Broker.Explain(err)
}

func (c *Consumer) attach(ctx context.Context) error {
	stream, err := c.queue.Broker.Existing(ctx, callStreams+c.function.Namespace)
	if stream == nil || err != nil {
		return err
	}
	open, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: c.function.Name, FilterSubject: callSubject(c.function.Namespace, c.function.Name),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: claimTime, InactiveThreshold: consumerLinger,
		MaxAckPending: -1, // Calls that wait for a retry count as pending, and must not hold up the rest.
	})
	if err == nil {
		c.open = open
	}
	return c.queue.Broker.Explain(err)
}

// Claim is a call in a dispatcher's hands. What it tells the broker may be lost: the call then comes
// back, and its progress says what is left to do.
type Claim struct {
	queue     *Queue
	message   jetstream.Msg
	namespace string
	parts     []uint64
}

// Position identifies the call in its queue, and says how often it has been handed out.
func (c *Claim) Position() (sequence uint64, deliveries int) {
	metadata, err := c.message.Metadata()
	if err != nil {
		return 0, 1
	}
	return metadata.Sequence.Stream, int(metadata.NumDelivered)
}

// Read returns the call, and how far this round of it has come. It returns ErrSettled if there
// is nothing left to do but [Claim.Finish].
func (c *Claim) Read(ctx context.Context) (*Call, *Progress, error) {
	var r record
	var err error
	if r.raw, err = decode(c.message.Data(), &r); err != nil {
		return nil, nil, err
	}
	c.parts = r.Parts
	progress, err := c.queue.progress(ctx, r.Namespace, r.ID)
	switch {
	case err != nil:
		return nil, nil, err
	case progress.revision == 0 || progress.Round < r.Round:
		progress = *NewProgress(&r.Call)
	case progress.Round > r.Round || progress.State.Final():
		return nil, nil, ErrSettled
	}
	if err = c.queue.complete(ctx, callStreams+c.namespace, &r); errors.Is(err, errPartsGone) { // Only Finish removes them.
		err = ErrSettled
	}
	return &r.Call, &progress, err
}

// Renew keeps the call from other dispatchers.
func (c *Claim) Renew() { _ = c.message.InProgress() }

// Release hands the call back, to be given out again after a delay. There is always one, since a
// broker that restarts remembers only the releases that had one.
func (c *Claim) Release(delay time.Duration) {
	_ = c.message.NakWithDelay(max(delay, time.Millisecond))
}

// Finish removes the call from its queue.
func (c *Claim) Finish(ctx context.Context) {
	c.queue.discardParts(ctx, callStreams+c.namespace, c.parts)
	_ = c.message.Ack()
}
