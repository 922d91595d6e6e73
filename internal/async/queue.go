// Package async keeps queued calls, their outcomes, and dead letters: three streams for each
// namespace, made when they are first needed.
package async

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/types"
)

const (
	// MaxBody is the most bytes in the body of a request that is queued.
	MaxBody = 256 << 10
	// MaxHead is the most in its URL and headers.
	MaxHead = 64 << 10
	// OriginRequest is the origin of a call that a caller asked to have queued.
	OriginRequest = "async"
)

// Queue is the queued calls and dead letters of all functions. Its errors are apimachinery's:
// TooManyRequests when there is no room, ServiceUnavailable, NotFound and BadRequest.
type Queue struct {
	Broker *broker.Client
	// MaxCalls is the most that wait for one function.
	MaxCalls int
	// MaxSize is the most bytes of queued calls in a namespace, and of dead letters: 512 MiB by default.
	MaxSize int64

	// overShare holds when each function was last refused a dead letter, by the letters' subject.
	overShare sync.Map
}

// Call is a piece of work.
type Call struct {
	ID        string                  `json:"id"`
	Namespace string                  `json:"namespace"`
	Function  types.FunctionReference `json:"function"`
	// Generation is the function's when the call was accepted, if that is known.
	Generation int64 `json:"generation,omitempty"`
	// Origin is OriginRequest, or KIND/NAME.
	Origin     string    `json:"origin"`
	AcceptedAt time.Time `json:"acceptedAt,omitzero"`
	// Round is zero at first, and greater after each redrive.
	Round uint64 `json:"round,omitempty"`
	// Depth counts the destinations that led to the call.
	Depth int `json:"depth,omitempty"`
	// Topic, if set, makes the work a publication of the body there, on the function's behalf.
	Topic string `json:"topic,omitempty"`
	// ReplyTopic, if set, gets the reply if the call succeeds.
	ReplyTopic string `json:"replyTopic,omitempty"`

	Method string      `json:"method,omitempty"`
	Target string      `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`
}

// NewID returns an id that cannot be guessed.
func NewID() string { return strings.ToLower(rand.Text()) }

// Enqueue returns once a call is on disk, and can be looked up. If its id has been queued within the
// last two minutes, it stores nothing.
func (q *Queue) Enqueue(ctx context.Context, call Call) error {
	call.AcceptedAt = time.Now().UTC()
	if err := q.admit(ctx, &call); err != nil {
		return err
	}
	if err := q.Note(ctx, NewProgress(&call)); err != nil {
		return err
	}
	return q.push(ctx, &call)
}

// admit keeps room for the functions that have little queued. The broker enforces the bounds themselves.
func (q *Queue) admit(ctx context.Context, call *Call) error {
	if err := checkNames(call.Namespace, call.Function.Name); err != nil {
		return err
	}
	stream, err := q.Broker.Stream(ctx, q.callStream(call.Namespace))
	if err != nil {
		return err
	}
	state := stream.CachedInfo().State
	crowded := state.Bytes > uint64(q.maxSize())/2
	if !crowded && state.Msgs < uint64(q.MaxCalls) {
		return nil
	}
	switch waiting, err := q.count(ctx, stream, callSubject(call.Namespace, call.Function.Name)); {
	case err != nil:
		return err
	case waiting >= q.MaxCalls:
		return q.tooManyCalls(call)
	case crowded && q.exceedsShare(waiting, call):
		return httpapi.TooManyf("the queued calls of namespace %q take over half of %s, the limit of --max-queue-size, and the rest is kept for functions with less queued than %q; try again later",
			call.Namespace, q.maxSizeText(), call.Function.Name)
	}
	return nil
}

// exceedsShare takes a function's records to be as large as its new one, since the broker counts
// bytes only by stream.
func (q *Queue) exceedsShare(records int, call *Call) bool {
	return int64(records)*int64(call.Size()) > q.maxSize()/shares
}

func (q *Queue) push(ctx context.Context, call *Call) error {
	subject := callSubject(call.Namespace, call.Function.Name)
	err := q.put(ctx, q.callStream(call.Namespace), subject, fmt.Sprint(key(call.ID), "-", call.Round), record{Call: *call})
	switch {
	case err == nil:
		q.announce(ctx, call)
	case errors.Is(err, broker.ErrFull) && strings.Contains(err.Error(), "per subject"):
		return q.tooManyCalls(call)
	case errors.Is(err, broker.ErrFull):
		return httpapi.TooManyf("the queued calls of namespace %q have reached %s, the limit of --max-queue-size; try again later", call.Namespace, q.maxSizeText())
	}
	return err
}

func (q *Queue) tooManyCalls(call *Call) error {
	return httpapi.TooManyf("%d calls are already queued for function %q, the limit of --max-queued-calls; try again later", q.MaxCalls, call.Function.Name)
}

func (q *Queue) maxSize() int64 { return cmp.Or(q.MaxSize, 512<<20) }

func (q *Queue) maxSizeText() string {
	return resource.NewQuantity(q.maxSize(), resource.BinarySI).String()
}

// Size is the bytes in a call's target, headers and body.
func (c *Call) Size() int {
	size := len(c.Target) + len(c.Body)
	for name, values := range c.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}
