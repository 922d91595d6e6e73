// Package async keeps queued calls, their outcomes, and dead letters.
package async

import (
	"context"
	"errors"
	"log/slog"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/delivery"
)

// Queue is the queued calls and dead letters of all functions.
type Queue struct {
	Broker *broker.Client
	// MaxCalls is the most that wait for one function.
	MaxCalls int
}

// Letter is a call that has been given up.
type Letter struct {
	// Call has the letter's id.
	Call delivery.Call
	// Origin is what made the call: "async", "mqtrigger/NAME" or "watch/NAME".
	Origin string
	// ReplyTopic, if set, is the built-in topic that gets the reply of a redrive that succeeds.
	ReplyTopic string
	Outcome    delivery.Outcome
}

// Bury returns once a dead letter is on disk. Burying one id twice keeps one letter. If it fails, as
// when there is no room, the caller must hold on to the work.
func (q *Queue) Bury(ctx context.Context, letter Letter) error { return errors.New("STUB") }

// Mount adds the apiserver's routes.
func (q *Queue) Mount(api chi.Router, log *slog.Logger) {}
