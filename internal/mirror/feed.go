package mirror

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/types"
)

// feed is a reflector's store, which passes each change on. Only the reflector calls its methods.
type feed struct {
	reflector *cache.Reflector
	// followers get nil for an object that is gone.
	followers []func(Key, types.Object)
	objects   map[Key]types.Object
	// filled is closed once the followers have had the first list.
	filled chan struct{}
}

func (f *feed) set(key Key, object types.Object) {
	if f.objects[key] = object; object == nil {
		delete(f.objects, key)
	}
	for _, follower := range f.followers {
		follower(key, object)
	}
}

func (f *feed) Add(item any) error { return f.Update(item) }

func (f *feed) Update(item any) error {
	object := item.(types.Object)
	f.set(cache.MetaObjectToName(object), object)
	return nil
}

func (f *feed) Delete(item any) error {
	f.set(cache.MetaObjectToName(item.(types.Object)), nil)
	return nil
}

// Replace passes on what a new list shows to have changed while nothing was watching.
func (f *feed) Replace(items []any, _ string) error {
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
	select {
	case <-f.filled:
	default:
		close(f.filled)
	}
	return nil
}

func (f *feed) Resync() error { return nil }
