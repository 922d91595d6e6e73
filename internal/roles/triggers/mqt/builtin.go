package mqt

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/pull"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
)

// reasonTooManyTopics means that a trigger's topic would be one too many for its namespace.
const reasonTooManyTopics = "TooManyTopics"

// builtIn is a subscription to a built-in topic.
type builtIn struct {
	*pull.Subscription
	topics    *topics.Topics
	namespace string
}

// openBuiltIn is the source of the built-in topics.
func openBuiltIn(all *topics.Topics) source.Open {
	return func(ctx context.Context, request source.Request) (source.Subscription, error) {
		namespace := request.Trigger.Namespace
		stream, err := all.Stream(ctx, topics.Name{Namespace: namespace, Topic: request.Trigger.Spec.Topic})
		if apierrors.IsTooManyRequests(err) {
			return nil, &source.Refusal{Reason: reasonTooManyTopics, Message: err.Error()}
		} else if err != nil {
			return nil, err
		}
		subscription, err := pull.Subscribe(ctx, request, pull.Binding{Broker: all.Broker, Stream: stream, Header: topics.Unpack})
		if err != nil {
			return nil, err
		}
		return builtIn{subscription, all, namespace}, nil
	}
}

func (b builtIn) Publish(ctx context.Context, topic, id string, header http.Header, body []byte) error {
	err := b.topics.Publish(ctx, b.namespace, topic, topics.Message{ID: id, Header: header, Body: body, Failed: header.Get(wire.HeaderFailedDelivery) != ""})
	if apierrors.IsRequestEntityTooLargeError(err) {
		return tooLarge{err}
	}
	return err
}

// tooLarge is source.ErrTooLarge in the words of another error.
type tooLarge struct{ error }

func (tooLarge) Is(target error) bool { return target == source.ErrTooLarge }
