// Package crd keeps resources in a Kubernetes cluster, as custom resources, and secrets and config
// maps as the cluster's own.
package crd

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Store is a [store.Backend]. Any number of processes may each have one on the same cluster.
type Store struct {
	api, core *rest.RESTClient
	// home is the platform's own namespace.
	home string
	// namespaces are those served, in order. None means all.
	namespaces []string
	claiming   *lock
}

var _ store.Backend = (*Store)(nil)

// New returns a store of the resources in some namespaces, or with none, in all. Given namespaces,
// it asks for nothing cluster-wide. It sends nothing until it is used.
func New(cluster *kube.Cluster, namespaces []string) *Store {
	group, _ := schema.ParseGroupVersion(types.APIVersion)
	api, _ := cluster.Group(group) // Making the cluster has shown that it cannot fail.
	core, _ := cluster.Group(corev1.SchemeGroupVersion)
	return &Store{
		api: api, core: core, home: cluster.Namespace,
		namespaces: slices.Compact(slices.Sorted(slices.Values(namespaces))), claiming: newLock(cluster),
	}
}

// Check says what is wrong, and the remedy, if the cluster does not know every kind. It needs no
// permission: any account may ask what a cluster knows.
func (s *Store) Check(ctx context.Context) error {
	var known metav1.APIResourceList
	err := call(ctx, s.api.Get(), &known)
	if err != nil && !isUndefined(err) {
		return fmt.Errorf("cannot ask Kubernetes for Fission's resource definitions: %w", err)
	}
	var missing []string
	for _, kind := range kinds.All() {
		if !slices.ContainsFunc(known.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Plural()+"/status" }) {
			missing = append(missing, kind.Plural())
		}
	}
	if missing != nil {
		return undefined(missing...)
	}
	return nil
}

func (s *Store) serves(namespace string) bool {
	return len(s.namespaces) == 0 || slices.Contains(s.namespaces, namespace)
}

// scopes lists the namespaces to ask in order to cover one, or for the empty one, all that are served.
func (s *Store) scopes(namespace string) ([]string, error) {
	switch {
	case namespace == "" && len(s.namespaces) > 0:
		return s.namespaces, nil
	case !s.serves(namespace):
		return nil, store.BadRequestf("%s", s.notServed(namespace))
	}
	return []string{namespace}, nil
}

// request addresses the objects of a kind in a namespace, or for the empty one, in the cluster.
func (s *Store) request(verb string, kind kinds.Kind, namespace string) *rest.Request {
	api := s.api
	if kind.Native() {
		api = s.core
	}
	return api.Verb(verb).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Plural())
}
