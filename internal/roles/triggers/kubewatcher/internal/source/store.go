package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/types"
)

// InStore returns the finder of what the platform keeps by itself, secrets excepted.
func InStore(c *client.Client) Finder { return storeFinder{c} }

type storeFinder struct{ client *client.Client }

func (f storeFinder) Find(_ context.Context, query Query) (Source, error) {
	sources := []Source{ // The short names are those that a cluster has.
		stored[*types.Package](f, query, "pkg"), stored[*types.Function](f, query, "fn"), stored[*types.Environment](f, query, "env"),
		stored[*types.HTTPTrigger](f, query, "ht"), stored[*types.TimeTrigger](f, query, "tt"),
		stored[*types.MessageQueueTrigger](f, query, "mqt"), stored[*types.KubernetesWatchTrigger](f, query, "kwt"),
		stored[*types.CanaryConfig](f, query, "canarycfg"), stored[*types.FunctionVersion](f, query, "fnver"),
		stored[*types.FunctionAlias](f, query, "fnalias"), stored[*corev1.ConfigMap](f, query, "cm"),
	}
	var plurals []string
	for _, s := range sources {
		if len(named([]kube.Kind{s.Kind()}, query.Type)) > 0 {
			return s, nil
		}
		plurals = append(plurals, s.Kind().Plural)
	}
	slices.Sort(plurals)
	return nil, Obstaclef(types.ReasonClusterRequired,
		"%q is not one of the platform's own kinds, and it has no Kubernetes cluster to ask for others; run it on one, or watch one of: %s",
		query.Type, strings.Join(plurals, ", "))
}

func stored[T types.Object](f storeFinder, query Query, shortName string) Source {
	own := kinds.Of[T]()
	kind := kube.Kind{GroupVersionKind: own.GroupVersionKind(), Plural: own.Plural(), Singular: strings.ToLower(own.Name), ShortNames: []string{shortName}}
	return storeSource[T]{kind, query.Selector, client.Of[T](f.client, query.Namespace)}
}

type storeSource[T types.Object] struct {
	kind     kube.Kind
	selector string
	objects  client.Collection[T]
}

func (s storeSource[T]) Kind() kube.Kind { return s.kind }

func (s storeSource[T]) List(ctx context.Context, each func(Object)) (string, error) {
	list, err := s.objects.List(ctx, metav1.ListOptions{LabelSelector: s.selector})
	if err != nil {
		return "", s.explain(err)
	}
	for _, item := range list.Items {
		object, err := s.encode(item)
		if err != nil {
			return "", err
		}
		each(object)
	}
	return list.ResourceVersion, nil
}

func (s storeSource[T]) Watch(ctx context.Context, position string) (Feed, error) {
	changes, err := s.objects.Watch(ctx, metav1.ListOptions{LabelSelector: s.selector, ResourceVersion: position})
	if err != nil {
		return nil, s.explain(err)
	}
	return func() (Change, error) {
		event, open := <-changes.ResultChan()
		if !open {
			return Change{}, io.EOF
		}
		if event.Type == watch.Error {
			return Change{}, s.explain(apierrors.FromObject(event.Object))
		}
		object, err := s.encode(event.Object)
		return Change{event.Type, object}, err
	}, nil
}

func (s storeSource[T]) encode(object runtime.Object) (Object, error) {
	document, err := json.Marshal(object)
	if err != nil {
		return Object{}, err
	}
	return parse(s.kind, document)
}

func (s storeSource[T]) explain(err error) error {
	return fmt.Errorf("cannot watch %s: %w", s.kind, err)
}
