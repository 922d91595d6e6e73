package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Create implements [store.Backend].
func (c *Client) Create(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	return c.object(ctx, kind, Request{Method: http.MethodPost, Path: kind.Path, Body: object})
}

// Get implements [store.Backend].
func (c *Client) Get(ctx context.Context, kind kinds.Kind, namespace, name string) (types.Object, error) {
	if name == "" { // The path would be the collection's.
		return nil, store.NotFound(kind, namespace, name)
	}
	return c.object(ctx, kind, about(http.MethodGet, kind, namespace, name))
}

// Update implements [store.Backend].
func (c *Client) Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	return c.put(ctx, kind, object, "")
}

// UpdateStatus implements [store.Backend].
func (c *Client) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	return c.put(ctx, kind, object, "/status")
}

// Delete implements [store.Backend].
func (c *Client) Delete(ctx context.Context, kind kinds.Kind, namespace, name string, only metav1.Preconditions) error {
	if name == "" {
		return store.NotFound(kind, namespace, name)
	}
	call := about(http.MethodDelete, kind, namespace, name)
	if only.UID != nil {
		call.Query.Set("uid", string(*only.UID))
	}
	if only.ResourceVersion != nil {
		call.Query.Set("resourceVersion", *only.ResourceVersion)
	}
	_, err := c.Do(ctx, call, nil)
	return err
}

// List implements [store.Backend].
func (c *Client) List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) ([]types.Object, string, error) {
	var items []json.RawMessage
	header, err := c.Do(ctx, selection(kind, namespace, options), &items)
	if err != nil {
		return nil, "", err
	}
	objects := make([]types.Object, len(items))
	for i, item := range items {
		objects[i] = kind.New()
		if err := json.Unmarshal(item, objects[i]); err != nil {
			return nil, "", err
		}
	}
	return objects, header.Get(wire.HeaderResourceVersion), nil
}

// Watch implements [store.Backend].
func (c *Client) Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error) {
	call := selection(kind, namespace, options)
	call.Query.Set("watch", "true")
	call.Query.Set("resourceVersion", options.ResourceVersion)
	ctx, hangUp := context.WithCancel(ctx)
	reply, err := c.Open(ctx, call)
	if err != nil {
		hangUp()
		return nil, err
	}
	return store.Stream(ctx, func(ctx context.Context, send func(watch.Event) bool) {
		defer reply.Body.Close()
		context.AfterFunc(ctx, hangUp)
		for lines := json.NewDecoder(reply.Body); ; {
			var event wire.Event
			if lines.Decode(&event) != nil {
				return // As in Kubernetes, a dropped watch just ends, and its reader resumes.
			}
			var object runtime.Object = kind.New()
			if event.Type == watch.Error {
				object = &metav1.Status{}
			}
			if json.Unmarshal(event.Object, object) != nil || !send(watch.Event{Type: event.Type, Object: object}) {
				return
			}
		}
	}), nil
}

func (c *Client) put(ctx context.Context, kind kinds.Kind, object types.Object, subresource string) (types.Object, error) {
	if object.GetName() == "" {
		return nil, store.NotFound(kind, object.GetNamespace(), "")
	}
	call := about(http.MethodPut, kind, object.GetNamespace(), object.GetName())
	call.Path += subresource
	call.Body = object
	return c.object(ctx, kind, call)
}

func (c *Client) object(ctx context.Context, kind kinds.Kind, call Request) (types.Object, error) {
	object := kind.New()
	if _, err := c.Do(ctx, call, object); err != nil {
		return nil, err
	}
	return object, nil
}

func about(method string, kind kinds.Kind, namespace, name string) Request {
	return Request{Method: method, Path: kind.Path + "/" + url.PathEscape(name), Query: url.Values{"namespace": {namespace}}}
}

func selection(kind kinds.Kind, namespace string, options metav1.ListOptions) Request {
	return Request{Method: http.MethodGet, Path: kind.Path, Query: url.Values{
		"namespace":     {namespace},
		"labelSelector": {options.LabelSelector},
		"fieldSelector": {options.FieldSelector},
	}}
}
