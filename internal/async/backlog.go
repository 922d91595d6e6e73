package async

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/nats-io/nats.go"
	k8stypes "k8s.io/apimachinery/pkg/types"
)

// Function names one.
type Function = k8stypes.NamespacedName

// announce tells the dispatchers of a call. One that misses this finds the call in [Queue.Backlog].
func (q *Queue) announce(ctx context.Context, call *Call) {
	if js, err := q.Broker.JetStream(ctx); err == nil {
		_ = js.Conn().Publish(announcements+call.Namespace+"."+call.Function.Name, nil)
	}
}

// Listen tells of nearly every call that is queued, until stop is called.
func (q *Queue) Listen(queued func(Function)) (stop func()) {
	return q.Broker.Subscribe(announcements+"*.*", "", func(message *nats.Msg) {
		if function := functionOf(message.Subject, announcements); checkNames(function.Namespace, function.Name) == nil {
			queued(function)
		}
	})
}

// Backlog counts the calls that are queued. After an error, it returns those that it found.
func (q *Queue) Backlog(ctx context.Context) (Counts, error) {
	streams, err := q.occupied(ctx, callStreams, callSubjects)
	all, faults := Counts{}, []error{err}
	for namespace := range streams {
		counts, err := q.countByFunction(ctx, callStreams+namespace, callSubjects, callSubject(namespace, "*"))
		maps.Copy(all, counts)
		faults = append(faults, err)
	}
	return all, errors.Join(faults...)
}

func functionOf(subject, prefix string) Function {
	namespace, rest, _ := strings.Cut(strings.TrimPrefix(subject, prefix), ".")
	name, _, _ := strings.Cut(rest, ".")
	return Function{Namespace: namespace, Name: name}
}
