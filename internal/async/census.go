package async

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Counts has a number for each function that has any.
type Counts map[Function]uint64

// occupied returns the streams of one kind that hold anything, by their namespaces. After an error, it
// returns those that it found.
func (q *Queue) occupied(ctx context.Context, streamPrefix, subjectPrefix string) (map[string]jetstream.StreamState, error) {
	js, err := q.Broker.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string]jetstream.StreamState{}
	streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+">"))
	for info := range streams.Info() {
		if namespace, ours := strings.CutPrefix(info.Config.Name, streamPrefix); ours && info.State.Msgs > 0 {
			found[namespace] = info.State
		}
	}
	return found, q.Broker.Explain(streams.Err())
}

// countByFunction counts a stream's messages on the subjects, which follow the prefix with a namespace and a function.
func (q *Queue) countByFunction(ctx context.Context, streamName, subjectPrefix, subjects string) (Counts, error) {
	stream, err := q.Broker.Existing(ctx, streamName)
	if stream == nil || err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subjects))
	if err != nil {
		return nil, q.Broker.Explain(err)
	}
	counts := Counts{}
	for subject, messages := range info.State.Subjects {
		counts[functionOf(subject, subjectPrefix)] += messages
	}
	return counts, nil
}

// LetterCensus counts dead letters. The broker lists each one for that, so a namespace is counted
// again only if its letters have changed. It is for one goroutine.
type LetterCensus struct{ byNamespace map[string]letterCount }

type letterCount struct {
	messages uint64
	latest   time.Time
	counts   Counts
}

// Take returns the counts of all namespaces. After an error, it returns those that it could read.
func (c *LetterCensus) Take(ctx context.Context, q *Queue) (Counts, error) {
	streams, err := q.occupied(ctx, letterStreams, letterSubjects)
	all, earlier, faults := Counts{}, c.byNamespace, []error{err}
	c.byNamespace = map[string]letterCount{}
	for namespace, state := range streams {
		count := earlier[namespace]
		if count.messages != state.Msgs || !count.latest.Equal(state.LastTime) {
			counts, err := q.countByFunction(ctx, letterStreams+namespace, letterSubjects, letterSubject(namespace, "*", "*"))
			if err != nil {
				faults = append(faults, err)
				continue
			}
			count = letterCount{state.Msgs, state.LastTime, counts}
		}
		c.byNamespace[namespace] = count
		maps.Copy(all, count.counts)
	}
	return all, errors.Join(faults...)
}
