package kube

import (
	"context"
	"encoding/json"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Documents is the objects of any kind in one namespace, as JSON.
type Documents struct {
	objects Collection[struct{}, struct{}]
}

// Page is part of a list. The items of Kubernetes' own kinds have no apiVersion or kind.
type Page struct {
	metav1.ListMeta `json:"metadata"`
	Items           []json.RawMessage `json:"items"`
}

// Documents returns the objects of a kind in a namespace.
func (c *Cluster) Documents(kind Kind, namespace string) Documents {
	return Documents{collection[struct{}, struct{}](c, kind.GroupVersion(), kind.Plural, namespace)}
}

// List returns the page that the options select.
func (d Documents) List(ctx context.Context, options metav1.ListOptions) (page Page, err error) {
	err = fetch(ctx, d.request(options), &page)
	return page, err
}

// Watch returns a stream of JSON events.
func (d Documents) Watch(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	options.Watch = true
	return d.request(options).Stream(ctx)
}

func (d Documents) request(options metav1.ListOptions) *rest.Request {
	// A deprecated kind would otherwise be in the log at each request.
	return d.objects.selecting(options).SetHeader("Accept", "application/json").WarningHandler(rest.NoWarnings{})
}

func fetch(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil { // Raw's own lacks what the server said.
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}
