// Package pull is a trigger's subscription to a JetStream stream, the platform's or the user's own.
package pull

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/topics"
)

const (
	// ackWait is how soon the messages of a process that was killed come again.
	ackWait       = 10 * time.Second
	generationKey = "fission.io/generation"
)

// Binding says what to consume.
type Binding struct {
	Broker *broker.Client
	Stream jetstream.Stream
	// Subject, if set, selects some of the stream's messages. If it changes, the consumer keeps its place.
	Subject string
	// Configure, if not nil, adjusts the consumer. It cannot move the start of one that exists.
	Configure func(*jetstream.ConsumerConfig)
	// Header translates a message's headers. It is [PlainHeader] unless set.
	Header func(nats.Header) http.Header
}

// bind creates the trigger's consumer, or brings it up to date.
func bind(ctx context.Context, request source.Request, binding Binding) (jetstream.Consumer, error) {
	config := consumerConfig(request, binding)
	existing, err := binding.Stream.Consumer(ctx, config.Durable)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		var created jetstream.Consumer
		if created, err = binding.Stream.CreateConsumer(ctx, config); !errors.Is(err, jetstream.ErrConsumerExists) {
			return created, err
		}
		existing, err = binding.Stream.Consumer(ctx, config.Durable) // Another replica came first.
	}
	if err != nil {
		return nil, err
	}
	stored := existing.CachedInfo().Config
	if generation, _ := strconv.ParseInt(stored.Metadata[generationKey], 10, 64); generation >= request.Trigger.Generation {
		return existing, nil // A replica that lags must not undo an update.
	}
	config.DeliverPolicy, config.OptStartTime, config.OptStartSeq = stored.DeliverPolicy, stored.OptStartTime, stored.OptStartSeq
	return binding.Stream.UpdateConsumer(ctx, config)
}

func consumerConfig(request source.Request, binding Binding) jetstream.ConsumerConfig {
	trigger := request.Trigger
	config := jetstream.ConsumerConfig{
		Durable: "fission-" + string(trigger.UID), Description: "Fission trigger " + trigger.Namespace + "/" + trigger.Name,
		FilterSubject: binding.Subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait,
		MaxAckPending: -1, // Each replica keeps to its own window.
		Metadata: map[string]string{
			topics.TriggerKey: trigger.Name, topics.TriggerUIDKey: string(trigger.UID), generationKey: strconv.FormatInt(trigger.Generation, 10),
		},
	}
	if request.Window == 1 {
		config.MaxAckPending = 1
	}
	if !request.Since.IsZero() {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, new(request.Since.UTC())
	}
	if binding.Configure != nil {
		binding.Configure(&config)
	}
	return config
}
