package connection

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/pull"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

const (
	// reasonStreamNotFound means that a trigger's stream does not exist, or that none stores one of its topics.
	reasonStreamNotFound = "StreamNotFound"
	// abandonedAfter is when the server removes a consumer that nobody reads, such as that of a trigger
	// that was deleted while the mqt role was away.
	abandonedAfter = 7 * 24 * time.Hour

	// JetStream's codes for a message, and for its headers, over a stream's limit.
	messageTooLarge, headerTooLarge jetstream.ErrorCode = 10054, 10097
)

// JetStream is the source of the user's own streams: on the server that a trigger names, or else on
// the platform's. It changes nothing there but the trigger's consumer.
func JetStream(platform *broker.Client) source.Open {
	return func(ctx context.Context, request source.Request) (_ source.Subscription, err error) {
		metadata := request.Trigger.Spec.Metadata
		if err := checkStreamName(metadata[StreamKey]); err != nil {
			return Unusable(request, err)
		}
		if err := CheckSubjects(request, true); err != nil && !request.Leaving {
			return nil, err
		}
		s := &subscription{client: platform, hangUp: func() {}}
		if metadata[ServerKey] != "" {
			if s.client, err = connect(request); err != nil {
				return nil, err
			}
			s.hangUp = s.client.Close
		}
		if s.js, err = s.client.JetStream(ctx); err == nil && request.Leaving {
			return s.removal(request), nil
		} else if err == nil {
			err = s.bind(ctx, request)
		}
		if err != nil {
			s.hangUp()
			return nil, err
		}
		return s, nil
	}
}

func checkStreamName(name string) error {
	switch {
	case name == "":
		return Invalidf("metadata %s needs metadata %s beside it, with the name of a stream on that server", ServerKey, StreamKey)
	case !IsWord(name):
		return Invalidf("metadata %s %.80q cannot be the name of a stream; leave out spaces, dots, slashes and wildcards", StreamKey, name)
	case strings.HasPrefix(name, broker.StreamPrefix):
		return Invalidf("streams named %s... are the platform's own; for a built-in topic, leave out metadata %s", broker.StreamPrefix, StreamKey)
	}
	return nil
}

// connect gives a trigger a client of its own, once a trial has shown that the server lets it in.
func connect(request source.Request) (*broker.Client, error) {
	address, err := Address(request)
	if err != nil {
		return nil, err
	}
	trial, err := Dial(address)
	if err != nil {
		return nil, err
	}
	trial.Close()
	return broker.New(address), nil
}

type subscription struct {
	*pull.Subscription
	client *broker.Client
	js     jetstream.JetStream
	hangUp func()
}

func notFoundf(format string, args ...any) error {
	return &source.Refusal{Reason: reasonStreamNotFound, Message: fmt.Sprintf(format, args...)}
}

func (s *subscription) bind(ctx context.Context, request source.Request) error {
	name, subject := request.Trigger.Spec.Metadata[StreamKey], request.Trigger.Spec.Topic
	stream, err := s.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return notFoundf("%s has no stream %q; create it, or name its server with metadata %s", s.client, name, ServerKey)
	} else if err != nil {
		return s.explain(err)
	}
	config := stream.CachedInfo().Config
	if !mayHold(config, subject) {
		return notFoundf("stream %q does not store topic %q; use one of its subjects: %.200s", name, subject, strings.Join(config.Subjects, ", "))
	}
	for _, output := range outputs(request) {
		if err := s.checkStored(ctx, output); err != nil {
			return err
		}
	}
	s.Subscription, err = pull.Subscribe(ctx, request, pull.Binding{
		Broker: s.client, Stream: stream, Subject: subject, Configure: func(consumer *jetstream.ConsumerConfig) { suit(consumer, config) },
	})
	return s.withPermission(err)
}

// mayHold believes a stream that copies from others, or renames what it gets.
func mayHold(stream jetstream.StreamConfig, subject string) bool {
	return stream.Mirror != nil || len(stream.Sources) > 0 || stream.SubjectTransform != nil ||
		slices.ContainsFunc(stream.Subjects, func(stored string) bool { return overlap(stored, subject) })
}

func (s *subscription) checkStored(ctx context.Context, output topic) error {
	name, err := s.js.StreamNameBySubject(ctx, output.subject)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return notFoundf("no stream on %s stores %s %q; add that subject to one", s.client, output.field, output.subject)
	} else if err != nil {
		return s.explain(err)
	}
	stream, err := s.js.Stream(ctx, name)
	if err == nil && stream.CachedInfo().Config.NoAck {
		return Invalidf("stream %q does not confirm what it stores; use another for %s, or turn off its no_ack", name, output.field)
	}
	return s.explain(err)
}

// suit makes a consumer one that a stream accepts, and that does not last for ever.
func suit(consumer *jetstream.ConsumerConfig, stream jetstream.StreamConfig) {
	consumer.InactiveThreshold = abandonedAfter
	if most := stream.ConsumerLimits.InactiveThreshold; most > 0 {
		consumer.InactiveThreshold = min(abandonedAfter, most)
	}
	if most := stream.ConsumerLimits.MaxAckPending; most > 0 && consumer.MaxAckPending < 0 {
		consumer.MaxAckPending = most
	}
	if stream.Retention == jetstream.WorkQueuePolicy { // All that it holds is work that nobody has done.
		consumer.DeliverPolicy, consumer.OptStartTime = jetstream.DeliverAllPolicy, nil
	}
}

func (s *subscription) Publish(ctx context.Context, subject, id string, header http.Header, body []byte) error {
	message := &nats.Msg{Subject: subject, Header: nats.Header(pull.PlainHeader(nats.Header(header))), Data: body}
	_, err := s.js.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w: %s takes %d bytes, headers included; raise its max_payload", source.ErrTooLarge, s.client, s.js.Conn().MaxPayload())
	case refused && (refusal.ErrorCode == messageTooLarge || refusal.ErrorCode == headerTooLarge):
		return fmt.Errorf("%w: its stream says: %s", source.ErrTooLarge, refusal.Description)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("no stream on %s stores that subject; add it to one", s.client)
	}
	return s.explain(err)
}

func (s *subscription) explain(err error) error { return s.withPermission(s.client.Explain(err)) }

// withPermission adds why a request may have gone unanswered. A server says that apart from any reply.
func (s *subscription) withPermission(err error) error {
	if denied := s.js.Conn().LastError(); err != nil && errors.Is(denied, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w (it last said: %w)", err, denied)
	}
	return err
}

func (s *subscription) Close() {
	s.Subscription.Close()
	s.hangUp()
}

func (s *subscription) Remove(ctx context.Context) error {
	defer s.hangUp()
	return s.Subscription.Remove(ctx)
}
