package topics

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/wire"
)

const (
	// maxPackedHeader is half of what JetStream allows.
	maxPackedHeader = 32 << 10
	// recordOverhead is at least what the broker's files add to a message.
	recordOverhead = 64
	// maxTrims bounds a publisher's requests for room. Others may take what it is given.
	maxTrims = 32
)

// Message is what is published.
type Message struct {
	// ID, if set, makes a second publication within two minutes store nothing.
	ID string
	// Header has the content type, and what else the function is to be sent.
	Header http.Header
	Body   []byte
	// Failed marks the record of a failure, which is kept until a trigger has consumed it.
	Failed bool
}

// Publish returns once a message is on disk. Its errors are apimachinery's: BadRequest for a name,
// RequestEntityTooLarge, TooManyRequests for a full topic, and ServiceUnavailable.
func (t *Topics) Publish(ctx context.Context, namespace, topic string, message Message) error {
	_, err := t.publish(ctx, Name{namespace, topic}, message)
	return err
}

func (t *Topics) publish(ctx context.Context, name Name, message Message) (*jetstream.PubAck, error) {
	if err := t.admit(ctx, name); err != nil {
		return nil, err
	}
	js, err := t.Broker.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	stored := &nats.Msg{Subject: name.subject(message.Failed), Header: pack(message.Header), Data: message.Body}
	stored.Header.Set(jetstream.MsgIDHeader, storedID(message.ID))
	size := int64(stored.Size())
	switch limit := js.Conn().MaxPayload(); {
	case len(message.Body) > MaxMessage:
		return nil, errTooLarge()
	case len(stored.Header.Get(packedHeader)) > maxPackedHeader:
		return nil, tooLargef("the message's headers take more than %s when they are encoded, a fixed limit; move data to the body", depot.FormatSize(maxPackedHeader))
	case size > limit:
		return nil, tooLargef("the message and its headers are larger than the %s that %s takes; raise its max_payload", depot.FormatSize(limit), t.Broker)
	case size+recordOverhead > t.MaxSize:
		return nil, tooLargef("the message and its headers are larger than a whole topic, %s; raise --max-topic-size", depot.FormatSize(t.MaxSize))
	}
	for trims := 0; ; trims++ {
		receipt, err := t.Broker.Store(ctx, t.config(name), stored)
		if !errors.Is(err, broker.ErrFull) {
			return receipt, err
		}
		if trims == maxTrims {
			return nil, t.full(name, "others fill it as fast as it is trimmed")
		}
		if err := t.askForRoom(ctx, js.Conn(), name, size+recordOverhead); err != nil {
			return nil, err
		}
	}
}

// storedID keeps a caller's text out of NATS's headers.
func storedID(id string) string {
	if id == "" {
		return rand.Text()
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:16])
}

func errTooLarge() error {
	return tooLargef("the message is larger than %s, a fixed limit; store the data elsewhere, and publish its address", depot.FormatSize(MaxMessage))
}

// ServePublish publishes the body of a request, and answers it. If it returns an error, it has not.
func (t *Topics) ServePublish(w http.ResponseWriter, r *http.Request, namespace, topic string) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge()
	} else if err != nil {
		return store.BadRequestf("cannot read the message: %v", err)
	}
	message := Message{Header: ContentHeader(r.Header), Body: body}
	if key := r.Header.Get(wire.HeaderIdempotencyKey); key != "" {
		message.ID = "key " + key // The platform's own ids have no space.
	}
	receipt, err := t.publishTraced(r, Name{namespace, topic}, message)
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, wire.Publication{Topic: topic, Sequence: receipt.Sequence, Duplicate: receipt.Duplicate})
}

// publishTraced has a message carry its publisher's trace.
func (t *Topics) publishTraced(r *http.Request, name Name, message Message) (*jetstream.PubAck, error) {
	if err := name.check(); err != nil { // It goes into the span.
		return nil, err
	}
	ctx, span := t.Tracer.Start(t.Tracer.Extract(r.Context(), r.Header), "publish "+name.Topic, trace.WithSpanKind(trace.SpanKindProducer),
		trace.WithAttributes(attribute.String("messaging.destination.name", name.Topic), attribute.String("fission.namespace", name.Namespace)))
	traced := r.Header.Clone()
	t.Tracer.Inject(ctx, traced)
	t.Tracer.Carry(message.Header, traced)
	receipt, err := t.publish(ctx, name, message)
	tracing.End(span, err)
	return receipt, err
}

// ContentHeader picks the headers of a request or a reply that say how to read its body.
func ContentHeader(from http.Header) http.Header {
	header := http.Header{}
	for _, name := range []string{"Content-Type", "Content-Encoding"} {
		if value := from.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	return header
}
