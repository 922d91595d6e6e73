package mirror

import (
	"context"
	"sync"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Change is a state of an object that a caller waits for roles to act on.
type Change struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// UID is empty for an object that is gone.
	UID k8stypes.UID `json:"uid,omitempty"`
	// Generation is the object's kinds.Edition.
	Generation int64 `json:"generation,omitempty"`
}

// View is one role's use of a mirror. It knows how far the role has come.
type View struct {
	mirror *Mirror
	filled []<-chan struct{}

	mu       sync.Mutex
	applied  map[string]map[Key]stamp // By kind.
	advanced chan struct{}            // Closed and replaced when applied changes.
}

type stamp struct {
	uid        k8stypes.UID
	generation int64
}

// View returns a view that follows nothing yet.
func (m *Mirror) View() *View {
	return &View{mirror: m, applied: map[string]map[Key]stamp{}, advanced: make(chan struct{})}
}

// Follow calls apply with each new state of each object of T's kind, one at a time, and with nil
// when an object is gone. An object may be replaced by another of the same name with no nil between.
// Other roles wait while apply runs, so it must not block.
func Follow[T types.Object](v *View, apply func(Key, T)) {
	applied := map[Key]stamp{}
	v.applied[kinds.Of[T]().Name] = applied
	var turn sync.Mutex
	follower := func(key Key, object types.Object) {
		turn.Lock()
		defer turn.Unlock()
		typed, exists := object.(T)
		apply(key, typed)
		v.mu.Lock()
		defer v.mu.Unlock()
		if exists {
			applied[key] = stamp{object.GetUID(), kinds.Edition(object)}
		} else {
			delete(applied, key)
		}
		close(v.advanced)
		v.advanced = make(chan struct{})
	}
	for _, f := range feedsOf[T](v.mirror) {
		v.filled, f.followers = append(v.filled, f.filled), append(f.followers, follower)
	}
}

// AwaitFilled returns once the role has been given all that was stored when the mirror started.
func (v *View) AwaitFilled(ctx context.Context) error {
	for _, filled := range v.filled {
		select {
		case <-filled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Await returns once the role has applied a change or a later one, and at once if the role does
// not follow its kind.
func (v *View) Await(ctx context.Context, change Change) error {
	if err := v.AwaitFilled(ctx); err != nil {
		return err
	}
	for {
		v.mu.Lock()
		objects, followed := v.applied[change.Kind]
		seen := objects[Key{Namespace: change.Namespace, Name: change.Name}]
		advanced := v.advanced
		v.mu.Unlock()
		if !followed || seen.uid == change.UID && seen.generation >= change.Generation {
			return nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
