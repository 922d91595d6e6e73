package mirror

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/types"
)

// retryInterval, with as much again of jitter, is the time between attempts to reach the store. An
// informer's own grows to a minute, and cannot be set: changes would be that late after a restart.
const retryInterval = 250 * time.Millisecond

// grantDelay is how long rights that have just been granted may take to count.
const grantDelay = 5 * time.Second

// Feed lists and watches objects of one kind, and passes each change on.
type Feed struct {
	// Dispensable, if set before Run, lets the feed count as filled once it has been forbidden for a
	// while. A namespace that has been deleted then holds up no other.
	Dispensable bool

	kind      string
	reflector *cache.Reflector
	// followers get nil for an object that is gone.
	followers  []func(Key, types.Object)
	filled     chan struct{}
	markFilled func()

	mu sync.Mutex
	// objects are the states that all followers have had. Only Run's goroutine alters them.
	objects map[Key]types.Object
	// advanced is closed at their next change. It is nil while nobody waits for that.
	advanced chan struct{}
}

// NewFeed returns a feed of the objects, of the example's type, that come from a source.
func NewFeed(kind string, example types.Object, source *cache.ListWatch, followers ...func(Key, types.Object)) *Feed {
	f := &Feed{kind: kind, followers: followers, objects: map[Key]types.Object{}, filled: make(chan struct{})}
	f.markFilled = sync.OnceFunc(func() { close(f.filled) })
	f.reflector = cache.NewReflectorWithOptions(listThenWatch{source}, example, reflected{f},
		cache.ReflectorOptions{Name: kind, Backoff: &wait.Backoff{Duration: retryInterval, Jitter: 1}})
	return f
}

// listThenWatch tells the reflector not to ask for a streaming list, which not every source sends.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// Run follows the source until ctx ends.
func (f *Feed) Run(ctx context.Context, log *slog.Logger) {
	warned, began := false, time.Now()
	wait.JitterUntilWithContext(logr.NewContextWithSlogLogger(ctx, log), func(ctx context.Context) {
		err := f.reflector.ListAndWatchWithContext(ctx)
		failed := err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err)
		if failed && !warned {
			log.Warn("cannot follow the store; retrying", "kind", f.kind, "error", err)
		}
		warned = failed
		if f.Dispensable && apierrors.IsForbidden(err) && time.Since(began) > grantDelay {
			f.markFilled()
		}
	}, retryInterval, 1, true)
}

// Filled is closed once the followers have had the first list.
func (f *Feed) Filled() <-chan struct{} { return f.filled }

func (f *Feed) set(key Key, object types.Object) {
	for _, follower := range f.followers {
		follower(key, object)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.objects[key] = object; object == nil {
		delete(f.objects, key)
	}
	if f.advanced != nil {
		close(f.advanced)
		f.advanced = nil
	}
}

// applied returns the state of an object that all followers have had, or nil, and a channel that
// closes when that may have changed. A nil feed stands for a namespace that is not followed.
func (f *Feed) applied(key Key) (types.Object, <-chan struct{}) {
	if f == nil {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.advanced == nil {
		f.advanced = make(chan struct{})
	}
	return f.objects[key], f.advanced
}

// reflected is a feed as its reflector sees it: a store.
type reflected struct{ *Feed }

func (f reflected) Add(item any) error { return f.Update(item) }

func (f reflected) Update(item any) error {
	object := item.(types.Object)
	f.set(cache.MetaObjectToName(object), object)
	return nil
}

func (f reflected) Delete(item any) error {
	f.set(cache.MetaObjectToName(item.(types.Object)), nil)
	return nil
}

// Replace passes on what a new list shows to have changed while nothing was watching.
func (f reflected) Replace(items []any, _ string) error {
	gone := sets.KeySet(f.objects)
	for _, item := range items {
		object := item.(types.Object)
		key := cache.MetaObjectToName(object)
		gone.Delete(key)
		if old := f.objects[key]; old == nil || old.GetUID() != object.GetUID() || old.GetResourceVersion() != object.GetResourceVersion() {
			f.set(key, object)
		}
	}
	for key := range gone {
		f.set(key, nil)
	}
	f.markFilled()
	return nil
}

func (f reflected) Resync() error { return nil }
