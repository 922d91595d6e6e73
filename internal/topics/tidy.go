package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Tidy removes the consumers that no trigger has a use for, and the history from before a time. It
// leaves alone a namespace whose triggers cannot be read.
func (t *Topics) Tidy(ctx context.Context, triggers Triggers, before time.Time) error {
	surveys, err := t.surveyAll(ctx, "")
	failures := []error{err}
	byNamespace := map[string][]*survey{}
	for _, s := range surveys {
		if len(s.consumers) > 0 || s.olderThan(before) {
			byNamespace[s.name.Namespace] = append(byNamespace[s.name.Namespace], s)
		}
	}
	for namespace, surveys := range byNamespace {
		all, err := triggers(ctx, namespace)
		if apierrors.IsBadRequest(err) { // It is not served.
			continue
		} else if err != nil {
			failures = append(failures, fmt.Errorf("namespace %q: %w", namespace, err))
			continue
		}
		for _, s := range surveys {
			s.awaitUnbound(all)
			failures = append(failures, t.Broker.Explain(s.removeAbandoned(ctx, all)), t.Broker.Explain(s.expire(ctx, before)))
		}
	}
	return errors.Join(failures...)
}

// surveyAll returns the topics of a namespace, or with none, of all. If it fails, it returns those that it could read.
func (t *Topics) surveyAll(ctx context.Context, namespace string) ([]*survey, error) {
	js, err := t.Broker.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	var infos []*jetstream.StreamInfo
	streams := js.ListStreams(ctx, subjectsOf(namespace))
	for info := range streams.Info() {
		if nameOf(info).stream() == info.Config.Name { // Else it is a user's, whose subjects overlap.
			infos = append(infos, info)
		}
	}
	var surveys []*survey
	failures := []error{t.Broker.Explain(streams.Err())}
	for _, info := range infos {
		stream, err := t.existing(ctx, nameOf(info))
		var s *survey
		if err == nil {
			s, err = t.survey(ctx, stream)
		}
		if err == nil {
			surveys = append(surveys, s)
		} else if !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return surveys, errors.Join(failures...)
}

func (s *survey) removeAbandoned(ctx context.Context, triggers []*types.MessageQueueTrigger) error {
	for _, consumer := range s.consumers {
		if slices.ContainsFunc(triggers, func(trigger *types.MessageQueueTrigger) bool { return owns(trigger, consumer) && s.keeps(trigger) }) {
			continue
		}
		if err := s.stream.DeleteConsumer(ctx, consumer.Name); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return err
		}
	}
	return nil
}

// keeps reports whether a trigger keeps its place in the topic. One with a mistake in it does, until that is mended.
func (s *survey) keeps(trigger *types.MessageQueueTrigger) bool {
	return wire.Listens(trigger, s.name.Topic) || wire.BrokerOf(&trigger.Spec) == wire.BrokerUnsupported || mirror.Invalid(trigger) != nil
}

func (s *survey) olderThan(before time.Time) bool {
	return s.state.Msgs > 0 && s.state.FirstTime.Before(before)
}

func (s *survey) expire(ctx context.Context, before time.Time) error {
	if !s.olderThan(before) || s.handled < s.state.FirstSeq {
		return nil
	}
	recent, err := search(ctx, s.stream, s.state.FirstSeq, s.handled, func(message *jetstream.RawStreamMsg) bool { return !message.Time.Before(before) })
	if err != nil {
		return err
	}
	return s.drop(ctx, recent-1)
}
