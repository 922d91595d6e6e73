package mirror

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// feeds are those of the kinds that the role follows.
	feeds feedTable
}

// View returns a view that follows nothing yet.
func (m *Mirror) View() *View { return &View{mirror: m, feeds: feedTable{}} }

// Follow calls apply with each new state of each object of T's kind, one at a time, and with nil
// when an object is gone. An object may be replaced by another of the same name with no nil between.
// Other roles wait while apply runs, so it must not block.
func Follow[T types.Object](v *View, apply func(Key, T)) {
	var turn sync.Mutex
	follower := func(key Key, object types.Object) {
		turn.Lock()
		defer turn.Unlock()
		typed, _ := object.(T)
		apply(key, typed)
	}
	feeds := feedsOf[T](v.mirror)
	v.feeds[kinds.Of[T]().Name] = feeds
	for _, f := range feeds {
		f.followers = append(f.followers, follower)
	}
}

// derivation is something that is worked out from objects, with the view that it gets them through.
type derivation struct {
	value any
	view  *View
}

// Derive returns the one T of a mirror, so that roles need not each work it out and keep it. Its first
// caller builds it. The view then counts as following whatever that follows.
func Derive[T any](v *View, build func(*View) T) T {
	d, built := v.mirror.derived[reflect.TypeFor[T]()]
	if !built {
		d.view = v.mirror.View()
		d.value = build(d.view)
		v.mirror.derived[reflect.TypeFor[T]()] = d
	}
	maps.Copy(v.feeds, d.view.feeds)
	return d.value.(T)
}

// AwaitFilled returns once the role has been given all that was stored when the mirror started.
func (v *View) AwaitFilled(ctx context.Context) error {
	for _, feeds := range v.feeds {
		for _, f := range feeds {
			select {
			case <-f.filled:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// Await returns once the role has applied a change or a later one, and at once if the role does
// not follow its kind.
func (v *View) Await(ctx context.Context, change Change) error {
	feeds, followed := v.feeds[change.Kind]
	if err := v.AwaitFilled(ctx); err != nil || !followed {
		return err
	}
	f := cmp.Or(feeds[change.Namespace], feeds[metav1.NamespaceAll])
	for {
		object, advanced := f.applied(Key{Namespace: change.Namespace, Name: change.Name})
		if object == nil && change.UID == "" || object != nil && object.GetUID() == change.UID && kinds.Edition(object) >= change.Generation {
			return nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
