package async

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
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

// Backlog returns the functions that have calls queued. After an error, it returns those that it found.
func (q *Queue) Backlog(ctx context.Context) (functions []Function, err error) {
	js, err := q.Broker.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	var namespaces []string
	streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(callSubjects+">"))
	for info := range streams.Info() {
		if namespace, ours := strings.CutPrefix(info.Config.Name, callStreams); ours && info.State.Msgs > 0 {
			namespaces = append(namespaces, namespace)
		}
	}
	faults := []error{q.Broker.Explain(streams.Err())}
	for _, namespace := range namespaces {
		found, err := q.backlogOf(ctx, namespace)
		functions, faults = append(functions, found...), append(faults, err)
	}
	return functions, errors.Join(faults...)
}

func (q *Queue) backlogOf(ctx context.Context, namespace string) (functions []Function, err error) {
	stream, err := q.Broker.Existing(ctx, callStreams+namespace)
	if stream == nil || err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(callSubject(namespace, "*")))
	if err != nil {
		return nil, q.Broker.Explain(err)
	}
	for subject := range info.State.Subjects {
		functions = append(functions, functionOf(subject, callSubjects))
	}
	return functions, nil
}

func functionOf(subject, prefix string) Function {
	namespace, name, _ := strings.Cut(strings.TrimPrefix(subject, prefix), ".")
	return Function{Namespace: namespace, Name: name}
}
