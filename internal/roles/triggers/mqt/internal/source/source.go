// Package source is the seam between a message queue trigger and its broker.
package source

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Request is what a trigger asks of its broker.
type Request struct {
	Trigger *types.MessageQueueTrigger
	// Secret has the values of the trigger's secret, if it names one.
	Secret map[string][]byte
	// Window is the most messages that are taken and not yet acknowledged. If it is 1, that holds for
	// all replicas together, where the broker can see to it.
	Window int
	// Since is when the first message of a new consumer may have been published. Zero asks for all.
	Since time.Time
	// Leaving is set if the subscription is opened only to be removed.
	Leaving bool
}

// ErrTooLarge is in the error of a Publish that can never succeed.
var ErrTooLarge = errors.New("the message is too large")

// Open binds a trigger's own durable consumer, which it creates if need be. An error may be a
// [Refusal]. The caller tries again after any.
type Open func(context.Context, Request) (Subscription, error)

// Refusal is an error with a reason for the trigger's condition, other than BrokerUnavailable.
type Refusal mirror.Problem

func (r *Refusal) Error() string { return r.Message }

// Subscription is a trigger's use of a broker. Replicas that open the same trigger share its messages.
type Subscription interface {
	// Next waits for a message. One goroutine calls it. After an error, the caller closes the
	// subscription, and opens another.
	Next(context.Context) (Message, error)
	// Publish returns once the broker has stored a message. Where the broker can, it stores one id once.
	Publish(ctx context.Context, topic, id string, header http.Header, body []byte) error
	// KeepAliveInterval is how often a message that is being handled needs KeepAlive.
	KeepAliveInterval() time.Duration
	// Close keeps the consumer and its position.
	Close()
	// Remove is Close for a trigger that has been deleted or moved. It removes the consumer.
	Remove(context.Context) error
}

// Message comes again, with the same ID, unless it is acknowledged.
type Message interface {
	// ID tells it from the others of the same trigger, even if its stream is made anew. It has only
	// letters, digits and dashes.
	ID() string
	// Header has only what HTTP allows, and nothing of the broker's own.
	Header() http.Header
	Body() []byte
	// Published is when the broker got it.
	Published() time.Time
	// KeepAlive puts off its coming again.
	KeepAlive()
	// Ack is worth trying again after an error of the kind ServiceUnavailable.
	Ack() error
	// Release gives it up unhandled, so that it comes again soon.
	Release()
}

// Postponable is a Message that can make way for others.
type Postponable interface {
	// SetAside stops it from counting against the window. It still needs KeepAlive, and Ack or Release.
	SetAside()
}
