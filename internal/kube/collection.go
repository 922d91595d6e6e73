package kube

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Collection is the objects of type T in one namespace, or for the empty one, in all. L is their
// list. client-go's generic client would bring its fakes and the OpenAPI libraries with it.
type Collection[T, L any] struct {
	client              *rest.RESTClient
	resource, namespace string
}

func collection[T, L any](c *Cluster, group schema.GroupVersion, resource, namespace string) Collection[T, L] {
	client, _ := c.Group(group) // New has shown that it cannot fail.
	return Collection[T, L]{client, resource, namespace}
}

// Get returns the object of that name.
func (c Collection[T, L]) Get(ctx context.Context, name string) (*T, error) {
	return result[T](ctx, c.at(c.client.Get()).Name(name))
}

// List returns the objects that the options select.
func (c Collection[T, L]) List(ctx context.Context, options metav1.ListOptions) (*L, error) {
	return result[L](ctx, c.selecting(options))
}

// Watch reports changes to the objects that the options select.
func (c Collection[T, L]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return c.selecting(options).Watch(ctx)
}

// Source lists and watches what two selectors select, for a reflector.
func (c Collection[T, L]) Source(labels, fields string) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector, options.FieldSelector = labels, fields
			if options.ResourceVersion == "0" { // It would allow a stale list.
				options.ResourceVersion = ""
			}
			list, err := c.List(ctx, options)
			return any(list).(runtime.Object), err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = labels, fields
			return c.Watch(ctx, options)
		},
	}
}

// Create returns the object as it was stored.
func (c Collection[T, L]) Create(ctx context.Context, object *T) (*T, error) {
	return result[T](ctx, c.at(c.client.Post()).Body(object))
}

// Update returns the object as it was stored.
func (c Collection[T, L]) Update(ctx context.Context, object *T) (*T, error) {
	return result[T](ctx, c.at(c.client.Put()).Name(any(object).(metav1.Object).GetName()).Body(object))
}

// Merge applies a JSON merge patch, which is the encoding of patch.
func (c Collection[T, L]) Merge(ctx context.Context, name string, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.at(c.client.Patch(k8stypes.MergePatchType)).Name(name).Body(body).Do(ctx).Error()
}

// Delete asks for an object's deletion.
func (c Collection[T, L]) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return c.at(c.client.Delete()).Name(name).Body(&options).Do(ctx).Error()
}

func (c Collection[T, L]) at(request *rest.Request) *rest.Request {
	return request.NamespaceIfScoped(c.namespace, c.namespace != "").Resource(c.resource)
}

func (c Collection[T, L]) selecting(options metav1.ListOptions) *rest.Request {
	return c.at(c.client.Get()).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

func result[V any](ctx context.Context, request *rest.Request) (*V, error) {
	value := new(V)
	if err := request.Do(ctx).Into(any(value).(runtime.Object)); err != nil {
		return nil, err
	}
	return value, nil
}
