// Package topics keeps the built-in topics, which are private to a namespace.
package topics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/broker"
)

// MaxMessage is the most bytes in the body of a message.
const MaxMessage = 1 << 20

// Topics is the built-in topics of all namespaces.
type Topics struct {
	Broker *broker.Client
	// MaxSize is the most bytes that a topic holds.
	MaxSize int64
}

// Message is what is published.
type Message struct {
	// ID, if set, makes a second publication within a few minutes store nothing.
	ID string
	// Header has the content type, and what else the function is to be sent.
	Header http.Header
	Body   []byte
}

// Publish returns once a message is on disk. Its errors are apimachinery's: BadRequest for a name,
// RequestEntityTooLarge, TooManyRequests for a full topic, and ServiceUnavailable.
func (t *Topics) Publish(ctx context.Context, namespace, topic string, message Message) error {
	return errors.New("STUB")
}

// ServePublish publishes the body of a request, and answers it. If it returns an error, it has not.
func (t *Topics) ServePublish(w http.ResponseWriter, r *http.Request, namespace, topic string) error {
	return errors.New("STUB")
}

// Mount adds the apiserver's routes.
func (t *Topics) Mount(api chi.Router, log *slog.Logger) {}
