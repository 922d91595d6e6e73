package topics

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// The keys of a consumer's metadata that say whose it is.
const (
	TriggerKey    = "fission.io/trigger"
	TriggerUIDKey = "fission.io/trigger-uid"
)

// maxDeletions bounds the messages that one trim deletes singly, each with a write to disk.
const maxDeletions = 200

// Triggers returns all of a namespace's, as they are stored now. It is called after a topic has been
// surveyed, so a trigger that it misses is younger than every message that may be dropped.
type Triggers func(ctx context.Context, namespace string) ([]*types.MessageQueueTrigger, error)

// survey is a topic as it was at one moment, and how far its triggers had come.
type survey struct {
	name      Name
	stream    jetstream.Stream
	created   time.Time
	state     jetstream.StreamState
	consumers []*jetstream.ConsumerInfo
	// handled is the last of the messages that no trigger needs. If any follow, slowest is who needs them.
	handled uint64
	slowest string
}

func nameOf(stream *jetstream.StreamInfo) Name {
	return Name{stream.Config.Metadata[namespaceKey], stream.Config.Metadata[topicKey]}
}

func (t *Topics) survey(ctx context.Context, stream jetstream.Stream) (*survey, error) {
	info := stream.CachedInfo()
	s := &survey{name: nameOf(info), stream: stream, created: info.Created, state: info.State, handled: info.State.LastSeq}
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		if consumer.Config.Metadata[TriggerUIDKey] == "" {
			continue // An operator's.
		}
		s.consumers = append(s.consumers, consumer)
		reached := consumer.AckFloor.Stream
		if consumer.NumAckPending == 0 {
			reached = consumer.Delivered.Stream
		}
		if reached < s.handled {
			s.handled, s.slowest = reached, consumer.Config.Metadata[TriggerKey]
		}
	}
	return s, t.Broker.Explain(consumers.Err())
}

func owns(trigger *types.MessageQueueTrigger, consumer *jetstream.ConsumerInfo) bool {
	return consumer.Config.Metadata[TriggerUIDKey] == string(trigger.UID)
}

// awaitUnbound keeps all messages if a trigger of the topic has no consumer yet.
func (s *survey) awaitUnbound(triggers []*types.MessageQueueTrigger) {
	for _, trigger := range triggers {
		if wire.Listens(trigger, s.name.Topic) && !slices.ContainsFunc(s.consumers, func(c *jetstream.ConsumerInfo) bool { return owns(trigger, c) }) {
			s.handled, s.slowest = 0, trigger.Name
		}
	}
}

// drop removes the messages up to a handled one, except failed ones that no trigger was sent.
func (s *survey) drop(ctx context.Context, last uint64) error {
	if last < max(s.state.FirstSeq, 1) {
		return nil
	}
	failed, err := next(ctx, s.stream, s.name.subject(true), s.state.FirstSeq)
	if err != nil {
		return err
	}
	if info, err := s.stream.Info(ctx); err != nil || !info.Created.Equal(s.created) {
		return err // If it has been made anew, the numbers are those of other messages.
	}
	if failed == nil || failed.Sequence > last || s.consumed(failed) {
		return s.stream.Purge(ctx, jetstream.WithPurgeSequence(last+1))
	}
	if err := s.stream.Purge(ctx, jetstream.WithPurgeSequence(last+1), jetstream.WithPurgeSubject(s.name.subject(false))); err != nil {
		return err
	}
	from, err := search(ctx, s.stream, failed.Sequence, last, s.consumed)
	for deletions := 0; err == nil && deletions < maxDeletions; deletions++ {
		if failed, err = next(ctx, s.stream, s.name.subject(true), from); failed == nil || failed.Sequence > last {
			break
		}
		from, err = failed.Sequence+1, s.stream.DeleteMsg(ctx, failed.Sequence)
	}
	return err
}

// consumed tells a handled message that a trigger was sent from one that all of them started after.
func (s *survey) consumed(message *jetstream.RawStreamMsg) bool {
	return slices.ContainsFunc(s.consumers, func(consumer *jetstream.ConsumerInfo) bool {
		return consumer.Config.OptStartTime == nil || !message.Time.Before(*consumer.Config.OptStartTime)
	})
}

// next returns the first message on a subject that has at least a given number, or nil.
func next(ctx context.Context, stream jetstream.Stream, subject string, from uint64) (*jetstream.RawStreamMsg, error) {
	message, err := stream.GetMsg(ctx, max(from, 1), jetstream.WithGetMsgSubject(subject))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return message, err
}

// search returns the least number, from first to last+1, from which on all messages are late enough.
func search(ctx context.Context, stream jetstream.Stream, first, last uint64, lateEnough func(*jetstream.RawStreamMsg) bool) (uint64, error) {
	var failure error
	offset := sort.Search(int(last+1-first), func(i int) bool {
		if failure != nil {
			return true
		}
		var message *jetstream.RawStreamMsg
		message, failure = next(ctx, stream, ">", first+uint64(i))
		return message == nil || lateEnough(message)
	})
	return first + uint64(offset), failure
}
