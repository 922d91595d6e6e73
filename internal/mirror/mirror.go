// Package mirror keeps roles up to date with the stored resources, and writes their statuses back.
package mirror

import (
	"context"
	"log/slog"
	"sync"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Key identifies an object among those of its kind.
type Key = cache.ObjectName

// Mirror holds one feed for each kind that a role follows, so that the roles of a process share one
// copy of each object. They must not alter it.
type Mirror struct {
	client *client.Client
	log    *slog.Logger
	feeds  map[string]*Feed
}

// New returns a mirror that follows nothing yet.
func New(c *client.Client, log *slog.Logger) *Mirror {
	return &Mirror{client: c, log: log, feeds: map[string]*Feed{}}
}

// Run follows the store until ctx ends. Every call of Follow must come before it.
func (m *Mirror) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, f := range m.feeds {
		running.Go(func() { f.Run(ctx, m.log) })
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

func feedOf[T types.Object](m *Mirror) *Feed {
	kind := kinds.Of[T]()
	if f := m.feeds[kind.Name]; f != nil {
		return f
	}
	all := client.Of[T](m.client, metav1.NamespaceAll)
	f := NewFeed(kind.Name, kind.New(), &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := all.List(ctx, options)
			untyped := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: list.ResourceVersion}}
			for _, item := range list.Items {
				untyped.Items = append(untyped.Items, item)
			}
			return untyped, err
		},
		WatchFuncWithContext: all.Watch,
	})
	m.feeds[kind.Name] = f
	return f
}
