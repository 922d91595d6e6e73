package client

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Collection is the objects of one kind in one namespace. With the empty namespace, List and Watch
// cover all namespaces, writes use the object's own, and "default" stands in where none is given.
//
// A write that returns nil is on disk. No method alters its argument.
type Collection[T types.Object] struct {
	backend   store.Backend
	kind      kinds.Kind
	namespace string
	reveals   bool
}

// List is a snapshot of a collection, ordered by namespace and name.
type List[T types.Object] struct {
	Items []T
	// ResourceVersion is where a watch starts in order to see every later change.
	ResourceVersion string
}

// Of returns a collection for code that is generic over kinds. T points to a resource of package
// types, or to a Secret or a ConfigMap of k8s.io/api/core/v1.
func Of[T types.Object](c *Client, namespace string) Collection[T] {
	return Collection[T]{backend: c.backend, kind: kinds.Of[T](), namespace: namespace}
}

// WithValues returns the collection with a Get, a List and a Watch that give the values of secrets.
// The result of a write never has them. For other kinds it changes nothing.
func (c Collection[T]) WithValues() Collection[T] {
	c.reveals = true
	return c
}

// Create stores a new object, without the status it came with, and returns it as stored.
func (c Collection[T]) Create(ctx context.Context, object T) (T, error) {
	return c.write(ctx, object, c.backend.Create)
}

// Update replaces an object's spec, labels and annotations, and keeps its status. It is a conflict
// if the object has a resource version, and another Update has come since; UpdateStatus does not count.
func (c Collection[T]) Update(ctx context.Context, object T) (T, error) {
	return c.write(ctx, object, c.backend.Update)
}

// UpdateStatus replaces an object's status alone. It is a conflict if the object has a resource
// version other than the current one. Secrets and config maps have none.
func (c Collection[T]) UpdateStatus(ctx context.Context, object T) (T, error) {
	if c.kind.Native() {
		return typed[T](nil, store.BadRequestf("a %s has no status", c.kind.Noun))
	}
	return c.write(ctx, object, c.backend.UpdateStatus)
}

// Get returns the object of that name.
func (c Collection[T]) Get(ctx context.Context, name string) (T, error) {
	object, err := c.backend.Get(ctx, c.reading(), c.oneNamespace(), name)
	c.conceal(object)
	return typed[T](object, err)
}

// Delete removes the object of that name. It is a conflict if a precondition that is set does not hold.
func (c Collection[T]) Delete(ctx context.Context, name string, only metav1.Preconditions) error {
	return c.backend.Delete(ctx, c.kind, c.oneNamespace(), name, only)
}

// List returns all the objects that pass the options' label selector and field selector. The
// fields are metadata.name and metadata.namespace, and for functions spec.package.packageref.name.
// Triggers, aliases and functions also have target: the name of any function that they send calls to.
func (c Collection[T]) List(ctx context.Context, options metav1.ListOptions) (List[T], error) {
	objects, version, err := c.backend.List(ctx, c.reading(), c.namespace, options)
	list := List[T]{Items: make([]T, len(objects)), ResourceVersion: version}
	for i, object := range objects {
		c.conceal(object)
		list.Items[i] = object.(T)
	}
	return list, err
}

// Watch reports the changes after the options' resource version, filtered as by List, but by no package or target. With no
// version, it first reports the present objects as added. If the version is too old, the error,
// or a last event of type Error, satisfies IsResourceExpired: list again, and watch from there.
// The events of one namespace come in order.
func (c Collection[T]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := c.backend.Watch(ctx, c.reading(), c.namespace, options)
	if err != nil || c.reading() == c.kind.Revealing() { // There is nothing to conceal.
		return changes, err
	}
	return store.Stream(ctx, func(ctx context.Context, send func(watch.Event) bool) {
		context.AfterFunc(ctx, changes.Stop)
		for event := range changes.ResultChan() {
			if c.conceal(event.Object); !send(event) {
				return
			}
		}
	}), nil
}

// reading is the kind to ask a backend for.
func (c Collection[T]) reading() kinds.Kind {
	if c.reveals {
		return c.kind.Revealing()
	}
	return c.kind
}

func (c Collection[T]) conceal(object any) {
	if !c.reveals {
		kinds.Conceal(object)
	}
}

func (c Collection[T]) oneNamespace() string { return cmp.Or(c.namespace, metav1.NamespaceDefault) }

func (c Collection[T]) write(
	ctx context.Context, object T, send func(context.Context, kinds.Kind, types.Object) (types.Object, error),
) (T, error) {
	switch own := object.GetNamespace(); {
	case own == "":
		object = object.DeepCopyObject().(T)
		object.SetNamespace(c.oneNamespace())
	case c.namespace != "" && own != c.namespace:
		return typed[T](nil, store.BadRequestf("metadata.namespace is %q, but the request is for namespace %q", own, c.namespace))
	}
	written, err := send(ctx, c.kind, object)
	kinds.Conceal(written)
	return typed[T](written, err)
}

func typed[T types.Object](object types.Object, err error) (T, error) {
	if err != nil {
		var none T
		return none, err
	}
	return object.(T), nil
}
