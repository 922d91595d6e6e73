package mirror

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
)

// Worklist writes to the store in the background, for one object at a time, and tries again what fails.
type Worklist struct {
	mirror *Mirror
	// chore completes "cannot ...".
	chore string
	work  func(context.Context, Key) error

	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[Key] // Nil outside Run, since it has a goroutine.
	early sets.Set[Key]
}

// NewWorklist returns an empty list. A conflict, or an object that is gone, is no failure of work: the newer
// state is on its way, and the role adds the object again when it comes.
func NewWorklist(m *Mirror, chore string, work func(context.Context, Key) error) *Worklist {
	return &Worklist{mirror: m, chore: chore, work: work, early: sets.New[Key]()}
}

// Add has an object worked on soon.
func (w *Worklist) Add(key Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue == nil {
		w.early.Insert(key)
		return
	}
	w.queue.Add(key)
}

// Run works until ctx ends. It may then be called again.
func (w *Worklist) Run(ctx context.Context) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[Key]())
	context.AfterFunc(ctx, queue.ShutDown)
	w.mu.Lock()
	for key := range w.early {
		queue.Add(key)
	}
	w.queue, w.early = queue, sets.New[Key]()
	w.mu.Unlock()
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.queue = nil
	}()

	for {
		key, _ := queue.Get()
		if ctx.Err() != nil {
			return
		}
		if err := w.work(ctx, key); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			queue.Forget(key)
		} else if ctx.Err() == nil {
			if queue.NumRequeues(key) == 0 {
				w.mirror.log.Warn("cannot "+w.chore+"; retrying", "object", key.String(), "error", err)
			}
			queue.AddRateLimited(key)
		}
		queue.Done(key)
	}
}
