// Package mirror keeps roles up to date with the stored resources, and writes their statuses back.
package mirror

import (
	"context"
	"log/slog"
	"reflect"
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

// Mirror holds the feeds of each kind that a role follows, so that the roles of a process share one
// copy of each object. They must not alter it.
type Mirror struct {
	client     *client.Client
	log        *slog.Logger
	namespaces []string
	feeds      feedTable
	derived    map[reflect.Type]derivation
}

// feedTable has feeds by kind, and then by namespace.
type feedTable map[string]map[string]*Feed

// New returns a mirror that follows nothing yet. It will follow each of the namespaces by itself,
// so that one which fails harms no other, or with none, all together.
func New(c *client.Client, log *slog.Logger, namespaces ...string) *Mirror {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	return &Mirror{client: c, log: log, namespaces: namespaces, feeds: feedTable{}, derived: map[reflect.Type]derivation{}}
}

// Client is what it reads through, for a role that writes too.
func (m *Mirror) Client() *client.Client { return m.client }

// Run follows the store until ctx ends. Every call of Follow must come before it.
func (m *Mirror) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, feeds := range m.feeds {
		for _, f := range feeds {
			running.Go(func() { f.Run(ctx, m.log) })
		}
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

func feedsOf[T types.Object](m *Mirror) map[string]*Feed {
	kind := kinds.Of[T]()
	if m.feeds[kind.Name] == nil {
		m.feeds[kind.Name] = map[string]*Feed{}
		for _, namespace := range m.namespaces {
			f := NewFeed(kind.Name, kind.New(), sourceOf(client.Of[T](m.client, namespace).WithValues()))
			f.Dispensable = len(m.namespaces) > 1
			m.feeds[kind.Name][namespace] = f
		}
	}
	return m.feeds[kind.Name]
}

func sourceOf[T types.Object](all client.Collection[T]) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := all.List(ctx, options)
			untyped := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: list.ResourceVersion}}
			for _, item := range list.Items {
				untyped.Items = append(untyped.Items, item)
			}
			return untyped, err
		},
		WatchFuncWithContext: all.Watch,
	}
}
