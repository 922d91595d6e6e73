// Package mirror keeps roles up to date with the stored resources, and writes their statuses back.
package mirror

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// Mirror holds one informer for each kind that a role follows, so that the roles of a process
// share one copy of each object. They must not alter it.
type Mirror struct {
	client    *client.Client
	log       *slog.Logger
	informers map[string]cache.SharedInformer
}

// New returns a mirror that follows nothing yet.
func New(c *client.Client, log *slog.Logger) *Mirror {
	return &Mirror{client: c, log: log, informers: map[string]cache.SharedInformer{}}
}

// Run follows the store until ctx ends. Every call of Follow must come before it.
func (m *Mirror) Run(ctx context.Context) error {
	ctx = logr.NewContextWithSlogLogger(ctx, m.log)
	var running sync.WaitGroup
	for _, informer := range m.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

func informerOf[T types.Object](m *Mirror) cache.SharedInformer {
	kind := kinds.Of[T]()
	if informer := m.informers[kind.Name]; informer != nil {
		return informer
	}
	all := client.Of[T](m.client, metav1.NamespaceAll)
	informer := cache.NewSharedInformer(listThenWatch{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := all.List(ctx, options)
			untyped := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: list.ResourceVersion}}
			for _, item := range list.Items {
				untyped.Items = append(untyped.Items, item)
			}
			return untyped, err
		},
		WatchFuncWithContext: all.Watch,
	}}, kind.New(), 0)
	// This fails only on an informer that is running.
	_ = informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) {
		if !apierrors.IsResourceExpired(err) && !errors.Is(err, context.Canceled) {
			m.log.Warn("cannot follow the store; retrying", "kind", kind.Name, "error", err)
		}
	})
	m.informers[kind.Name] = informer
	return informer
}

// listThenWatch tells the informer not to ask for a streaming list, which no backend here sends.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }
