package spec

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

func ownerOf(object types.Object) string { return object.GetAnnotations()[resource.OwnerUID] }

// inventory is objects in an order.
type inventory struct {
	keys    []specdir.Key
	objects map[specdir.Key]types.Object
}

func (i *inventory) add(key specdir.Key, object types.Object) {
	i.keys, i.objects[key] = append(i.keys, key), object
}

// takeInventory lists what a platform holds, in the order of specdir.Kinds. Secrets have no values until they are revealed.
func takeInventory(ctx context.Context, call *command.Call, namespace string) (inventory, error) {
	var mu sync.Mutex
	lists := map[kinds.Kind][]types.Object{}
	err := each(ctx, specdir.Kinds(), func(kind kinds.Kind) error {
		objects, _, err := call.Platform.List(ctx, kind, namespace, metav1.ListOptions{})
		mu.Lock()
		defer mu.Unlock()
		lists[kind] = objects
		return err
	})
	held := inventory{objects: map[specdir.Key]types.Object{}}
	for _, kind := range specdir.Kinds() {
		for _, object := range lists[kind] {
			held.add(specdir.KeyOf(kind, object), object)
		}
	}
	return held, err
}

// reveal reads the values of the secrets that wanted accepts.
func (i inventory) reveal(ctx context.Context, call *command.Call, wanted func(specdir.Key) bool) error {
	for _, key := range i.keys {
		if key.Kind.Revealing() == key.Kind || !wanted(key) {
			continue
		}
		secret, err := fetch(ctx, call, key)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", key, err)
		}
		i.objects[key] = secret
	}
	return nil
}

// fetch gives a secret with its values.
func fetch(ctx context.Context, call *command.Call, key specdir.Key) (types.Object, error) {
	return call.Platform.Get(ctx, key.Kind.Revealing(), key.Namespace, key.Name)
}
