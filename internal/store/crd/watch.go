package crd

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Watch implements [store.Backend]. A watch of several namespaces merges one for each, and ends
// with the first of them.
func (s *Store) Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error) {
	_, _, err := store.WatchSelectors(options)
	if err != nil {
		return nil, err
	}
	var present []types.Object
	if options.ResourceVersion == "" || options.ResourceVersion == "0" {
		// Kubernetes' own first events come in no order, and none of their versions is safe to resume from.
		if present, options.ResourceVersion, err = s.List(ctx, kind, namespace, options); err != nil {
			return nil, err
		}
	}
	connected, hangUp := context.WithCancel(ctx)
	streams, err := s.open(connected, kind, namespace, options)
	if err != nil {
		hangUp()
		return nil, err
	}
	return store.Stream(connected, func(ctx context.Context, send func(watch.Event) bool) {
		defer hangUp()
		context.AfterFunc(ctx, hangUp)
		for _, object := range present {
			if !send(watch.Event{Type: watch.Added, Object: object}) {
				return
			}
		}
		var relaying sync.WaitGroup
		for _, stream := range streams {
			relaying.Go(func() {
				defer hangUp()
				s.relay(stream, kind, send)
			})
		}
		relaying.Wait()
	}), nil
}

// open starts a stream of events, without bookmarks, for each namespace. They close when ctx ends.
func (s *Store) open(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (streams []io.Reader, err error) {
	scopes, err := s.scopes(namespace)
	if err != nil {
		return nil, err
	}
	from, err := parsePosition(options.ResourceVersion, scopes)
	if err != nil {
		return nil, err
	}
	for _, scope := range scopes {
		asked := selectorsOf(options)
		asked.Watch, asked.ResourceVersion, asked.TimeoutSeconds = true, from[scope], options.TimeoutSeconds
		stream, err := s.selection(kind, scope, asked).Stream(ctx)
		if err != nil {
			return nil, explain(err, kind, scope, "")
		}
		context.AfterFunc(ctx, func() { stream.Close() })
		streams = append(streams, stream)
	}
	return streams, nil
}

// relay passes events on until either side ends. A dropped watch just ends, and its reader resumes.
func (s *Store) relay(stream io.Reader, kind kinds.Kind, send func(watch.Event) bool) {
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if events.Decode(&event) != nil {
			return
		}
		if event.Type == watch.Error {
			if failure := new(metav1.Status); json.Unmarshal(event.Object, failure) == nil {
				send(watch.Event{Type: watch.Error, Object: failure})
			}
			return
		}
		var changed document
		if json.Unmarshal(event.Object, &changed) != nil {
			return
		}
		if !s.withholds(kind, changed) && !send(watch.Event{Type: event.Type, Object: changed.decode(kind)}) {
			return
		}
	}
}
