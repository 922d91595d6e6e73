package connection

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

// removal answers a request that is Leaving, whose caller does nothing but remove the subscription.
type removal struct {
	source.Subscription
	remove func(context.Context) error
}

func (r removal) Remove(ctx context.Context) error { return r.remove(ctx) }

// Unusable refuses a trigger that names no place for a consumer. If it is leaving, there is none to remove.
func Unusable(request source.Request, refusal error) (source.Subscription, error) {
	if request.Leaving {
		return removal{remove: func(context.Context) error { return nil }}, nil
	}
	return nil, refusal
}

// removal needs no binding, so it works whatever has become of the trigger's topics.
func (s *subscription) removal(request source.Request) source.Subscription {
	return removal{remove: func(ctx context.Context) error {
		defer s.hangUp()
		err := s.js.DeleteConsumer(ctx, request.Trigger.Spec.Metadata[StreamKey], "fission-"+string(request.Trigger.UID))
		if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		}
		return s.explain(err)
	}}
}
