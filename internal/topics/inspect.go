package topics

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// maxPeekBytes ends a peek early, at the message that passes it.
const maxPeekBytes = 16 << 20

// List describes the topics of a namespace, or with none, of all.
func (t *Topics) List(ctx context.Context, namespace string) ([]wire.Topic, error) {
	surveys, err := t.surveyAll(ctx, namespace)
	if err != nil {
		return nil, err
	}
	all := make([]wire.Topic, len(surveys))
	for i, s := range surveys {
		if all[i], err = s.describe(ctx); err != nil {
			return nil, t.Broker.Explain(err)
		}
	}
	slices.SortFunc(all, func(a, b wire.Topic) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

func (s *survey) describe(ctx context.Context) (wire.Topic, error) {
	info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(s.name.subject(true)))
	if err != nil {
		return wire.Topic{}, err
	}
	topic := wire.Topic{
		Name: s.name.Topic, Namespace: s.name.Namespace, Messages: info.State.Msgs, Bytes: info.State.Bytes, MaxBytes: info.Config.MaxBytes,
		Failed: info.State.Subjects[s.name.subject(true)], Backlog: map[string]uint64{},
	}
	for _, consumer := range s.consumers {
		topic.Backlog[consumer.Config.Metadata[TriggerKey]] += consumer.NumPending + uint64(consumer.NumAckPending)
	}
	return topic, nil
}

// peek returns messages in their order: those from a number on, or for zero, the latest.
func (t *Topics) peek(ctx context.Context, name Name, from uint64, limit int) ([]wire.TopicMessage, error) {
	stream, err := t.existing(ctx, name)
	if err != nil {
		return nil, err
	}
	messages, backwards := []wire.TopicMessage{}, from == 0
	before := stream.CachedInfo().State.LastSeq + 1
	for size := 0; len(messages) < limit && size < maxPeekBytes; {
		var stored *jetstream.RawStreamMsg
		if backwards {
			stored, err = previous(ctx, stream, before)
		} else {
			stored, err = next(ctx, stream, ">", from)
		}
		if stored == nil {
			break
		}
		before, from, size = stored.Sequence, stored.Sequence+1, size+len(stored.Data)
		messages = append(messages, wire.TopicMessage{
			Sequence: stored.Sequence, Time: stored.Time, Header: Unpack(stored.Header), Failed: stored.Subject == name.subject(true), Body: stored.Data,
		})
	}
	if backwards {
		slices.Reverse(messages)
	}
	return messages, t.Broker.Explain(err)
}

// previous returns the last message below a number, or nil. Trimming can leave long gaps.
func previous(ctx context.Context, stream jetstream.Stream, before uint64) (*jetstream.RawStreamMsg, error) {
	first := max(stream.CachedInfo().State.FirstSeq, 1)
	if before <= first {
		return nil, nil
	}
	message, err := next(ctx, stream, ">", before-1)
	if err != nil || message != nil && message.Sequence < before {
		return message, err
	}
	gap, err := search(ctx, stream, first, before-1, func(message *jetstream.RawStreamMsg) bool { return message.Sequence >= before })
	if err != nil || gap == first {
		return nil, err
	}
	return previous(ctx, stream, gap)
}

// remove deletes a topic, or if it has triggers, its messages. It reports whether the topic is gone.
// Unless forced, it refuses to lose a message that is not mere history.
func (t *Topics) remove(ctx context.Context, name Name, force bool) (gone bool, err error) {
	stream, err := t.existing(ctx, name)
	if err != nil {
		return false, err
	}
	s, err := t.survey(ctx, stream)
	if err != nil {
		return false, err
	}
	topic, err := s.describe(ctx)
	if err != nil {
		return false, t.Broker.Explain(err)
	}
	if !force && topic.Depth()+topic.Failed > 0 {
		return false, store.Errorf(http.StatusConflict, metav1.StatusReasonConflict,
			"topic %q holds messages that a trigger has yet to handle (%d), or that have failed (%d); to lose them, pass --force",
			name.Topic, topic.Depth(), topic.Failed)
	}
	if len(s.consumers) > 0 { // What has been published since the survey stays.
		return false, t.Broker.Explain(stream.Purge(ctx, jetstream.WithPurgeSequence(s.state.LastSeq+1)))
	}
	js, err := t.Broker.JetStream(ctx)
	if err != nil {
		return false, err
	}
	t.admitted.Delete(name)
	return true, t.Broker.Explain(js.DeleteStream(ctx, name.stream()))
}
