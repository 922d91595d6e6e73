package async

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/store"
)

const (
	callStreams    = broker.StreamPrefix + "CALLS_"
	outcomeStreams = broker.StreamPrefix + "OUTCOMES_"
	letterStreams  = broker.StreamPrefix + "DEAD_"

	callSubjects    = broker.SubjectPrefix + "calls."
	outcomeSubjects = broker.SubjectPrefix + "outcomes."
	letterSubjects  = broker.SubjectPrefix + "dead."
	// announcements are in no stream.
	announcements = broker.SubjectPrefix + "queued."

	// maxLetters and maxOutcomes bound the broker's memory, which holds a subject for each.
	maxLetters      = 100_000
	maxOutcomes     = 100_000
	outcomeLifetime = 24 * time.Hour
	// shares is into how many a stream is divided once it is half full.
	shares = 64
)

func (q *Queue) callStream(namespace string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: callStreams + namespace, Subjects: []string{callSubjects + namespace + ".>"}, Retention: jetstream.WorkQueuePolicy,
		MaxBytes: q.maxSize(), MaxMsgsPerSubject: int64(q.MaxCalls), Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
	}
}

// outcomeStream makes room by forgetting the oldest, since no work depends on them.
func (q *Queue) outcomeStream(namespace string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: outcomeStreams + namespace, Subjects: []string{outcomeSubjects + namespace + ".*"},
		MaxBytes: max(q.maxSize()/4, 1<<20), MaxMsgs: maxOutcomes, MaxAge: outcomeLifetime, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardOld,
	}
}

// letterStream lets a letter replace one with the same id, and no other.
func (q *Queue) letterStream(namespace string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: letterStreams + namespace, Subjects: []string{letterSubjects + namespace + ".>"},
		MaxBytes: q.maxSize(), MaxMsgs: maxLetters, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew,
	}
}

func callSubject(namespace, function string) string { return callSubjects + namespace + "." + function }
func outcomeSubject(namespace, id string) string    { return outcomeSubjects + namespace + "." + key(id) }

// letterSubject takes "*" for any function or key.
func letterSubject(namespace, function, key string) string {
	return letterSubjects + namespace + "." + function + "." + key
}

// key stands for an id, which may be any text, in a subject.
func key(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:16])
}

// checkNames keeps dots and wildcards out of subjects.
func checkNames(names ...string) error {
	for _, name := range names {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return store.BadRequestf("the name %.80q is invalid: must be at most 63 lower-case letters, digits and dashes, with no dash at either end", name)
		}
	}
	return nil
}

// last returns the newest message on the subjects, or nil.
func (q *Queue) last(ctx context.Context, stream jetstream.Stream, subjects string) (*jetstream.RawStreamMsg, error) {
	if stream == nil {
		return nil, nil
	}
	message, err := stream.GetLastMsgForSubject(ctx, subjects)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return message, q.Broker.Explain(err)
}

func (q *Queue) count(ctx context.Context, stream jetstream.Stream, subjects string) (messages int, err error) {
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subjects))
	if err != nil {
		return 0, q.Broker.Explain(err)
	}
	for _, n := range info.State.Subjects {
		messages += int(n)
	}
	return messages, nil
}

// remove does not mind messages that are gone.
func (q *Queue) remove(ctx context.Context, stream jetstream.Stream, sequences ...uint64) error {
	for _, sequence := range sequences {
		if err := stream.DeleteMsg(ctx, sequence); err != nil {
			if _, lookUp := stream.GetMsg(ctx, sequence); !errors.Is(lookUp, jetstream.ErrMsgNotFound) { // DeleteMsg has one error for all causes.
				return q.Broker.Explain(err)
			}
		}
	}
	return nil
}
