// Package mirror keeps roles up to date with the stored resources, and writes their statuses back.
package mirror

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// retryInterval, with as much again of jitter, is the time between attempts to reach the store. An
// informer's own grows to a minute, and cannot be set: changes would be that late after a restart.
const retryInterval = 250 * time.Millisecond

// Key identifies an object among those of its kind.
type Key = cache.ObjectName

// Mirror holds one feed for each kind that a role follows, so that the roles of a process share one
// copy of each object. They must not alter it.
type Mirror struct {
	client *client.Client
	log    *slog.Logger
	feeds  map[string]*feed
}

// New returns a mirror that follows nothing yet.
func New(c *client.Client, log *slog.Logger) *Mirror {
	return &Mirror{client: c, log: log, feeds: map[string]*feed{}}
}

// Run follows the store until ctx ends. Every call of Follow must come before it.
func (m *Mirror) Run(ctx context.Context) error {
	ctx = logr.NewContextWithSlogLogger(ctx, m.log)
	var running sync.WaitGroup
	for kind, f := range m.feeds {
		running.Go(func() {
			warned := false
			wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
				err := f.reflector.ListAndWatchWithContext(ctx)
				failed := err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err)
				if failed && !warned {
					m.log.Warn("cannot follow the store; retrying", "kind", kind, "error", err)
				}
				warned = failed
			}, retryInterval, 1, true)
		})
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

func feedOf[T types.Object](m *Mirror) *feed {
	kind := kinds.Of[T]()
	if f := m.feeds[kind.Name]; f != nil {
		return f
	}
	all := client.Of[T](m.client, metav1.NamespaceAll)
	f := &feed{objects: map[Key]types.Object{}, filled: make(chan struct{})}
	f.reflector = cache.NewReflectorWithOptions(listThenWatch{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := all.List(ctx, options)
			untyped := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: list.ResourceVersion}}
			for _, item := range list.Items {
				untyped.Items = append(untyped.Items, item)
			}
			return untyped, err
		},
		WatchFuncWithContext: all.Watch,
	}}, kind.New(), f, cache.ReflectorOptions{Name: kind.Name, Backoff: &wait.Backoff{Duration: retryInterval, Jitter: 1}})
	m.feeds[kind.Name] = f
	return f
}

// listThenWatch tells the reflector not to ask for a streaming list, which no backend here sends.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }
