package crd

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

type documentList struct {
	metav1.ListMeta `json:"metadata"`
	Items           []document `json:"items"`
}

// Get implements [store.Backend].
func (s *Store) Get(ctx context.Context, kind kinds.Kind, namespace, name string) (types.Object, error) {
	stored, err := s.get(ctx, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	return stored.decode(kind), nil
}

func (s *Store) get(ctx context.Context, kind kinds.Kind, namespace, name string) (stored document, err error) {
	if err := s.absent(kind, namespace, name); err != nil {
		return stored, err
	}
	err = call(ctx, s.request(http.MethodGet, kind, namespace).Name(name), &stored)
	if err == nil && s.withholds(kind, stored) {
		return document{}, withheld(kind, stored)
	}
	return stored, explain(err, kind, namespace, name)
}

// List implements [store.Backend]. Of the options it takes only the selectors: a reflector's limit
// would cut the list short, and its version "0" would allow an old one.
//
// Of several namespaces, one that is forbidden counts as empty: that is how a deleted one looks.
func (s *Store) List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) ([]types.Object, string, error) {
	_, byField, err := store.ListSelectors(kind, options)
	if err != nil {
		return nil, "", err
	}
	options.FieldSelector = knownToKubernetes(byField)
	scopes, err := s.scopes(namespace)
	if err != nil {
		return nil, "", err
	}
	var objects []types.Object
	reached, forbidden := position{}, 0
	for _, scope := range scopes {
		var list documentList
		err := call(ctx, s.selection(kind, scope, selectorsOf(options)), &list)
		if apierrors.IsForbidden(err) && forbidden < len(scopes)-1 {
			forbidden++
			list.ResourceVersion = "1" // A watch from there fails with the cause, or has expired.
		} else if err != nil {
			return nil, "", explain(err, kind, scope, "")
		}
		reached[scope] = list.ResourceVersion
		for _, item := range list.Items {
			if s.withholds(kind, item) {
				continue
			}
			if object := item.decode(kind); store.Selects(byField, object) {
				objects = append(objects, object)
			}
		}
	}
	slices.SortFunc(objects, func(a, b types.Object) int { // Kubernetes has "a-b/x" before "a/x".
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects, reached.String(), nil
}

// knownToKubernetes returns the terms of a selector that it can apply to a custom resource.
func knownToKubernetes(selector fields.Selector) string {
	known, _ := selector.Transform(func(field, value string) (string, string, error) { // This never fails.
		if field == store.PackageField || field == store.TargetField {
			return "", "", nil
		}
		return field, value, nil
	})
	return known.String()
}

func selectorsOf(options metav1.ListOptions) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: options.LabelSelector, FieldSelector: options.FieldSelector}
}

func (s *Store) selection(kind kinds.Kind, namespace string, options metav1.ListOptions) *rest.Request {
	options.FieldSelector = sparing(kind, options.FieldSelector)
	return s.request(http.MethodGet, kind, namespace).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
