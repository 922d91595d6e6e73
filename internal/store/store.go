// Package store is the seam under the typed client: where resources are kept.
package store

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Backend keeps resources. The client package documents the behaviour of each method, and its
// contract test holds every backend to it. Errors are apimachinery's. No method alters its argument.
// Secrets may come back with their values: it is the client that conceals them.
type Backend interface {
	Create(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error)
	Get(ctx context.Context, kind kinds.Kind, namespace, name string) (types.Object, error)
	List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (objects []types.Object, version string, err error)
	Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error)
	UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error)
	Delete(ctx context.Context, kind kinds.Kind, namespace, name string, only metav1.Preconditions) error
	Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error)
}

// Stream makes a watch of what produce sends. The watch ends when produce returns; produce's
// context ends with ctx or when the watch is stopped, and send then reports false.
func Stream(ctx context.Context, produce func(ctx context.Context, send func(watch.Event) bool)) watch.Interface {
	ctx, stop := context.WithCancel(ctx)
	s := stream{events: make(chan watch.Event), stop: stop}
	go func() {
		defer close(s.events)
		defer stop()
		produce(ctx, func(event watch.Event) bool {
			select {
			case s.events <- event:
				return true
			case <-ctx.Done():
				return false
			}
		})
	}()
	return s
}

type stream struct {
	events chan watch.Event
	stop   func()
}

func (s stream) ResultChan() <-chan watch.Event { return s.events }
func (s stream) Stop()                          { s.stop() }
