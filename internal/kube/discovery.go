package kube

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// aggregatedDiscovery asks for all groups in one document. Its two versions have the same shape.
const aggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// Kind is one that an API server serves, at the version that it prefers.
type Kind struct {
	schema.GroupVersionKind
	Plural, Singular string
	ShortNames       []string
	Namespaced       bool
	// Watchable is set if it can be both listed and watched.
	Watchable bool
}

// String is a name that no other kind has, such as deployments.apps.
func (k Kind) String() string {
	return schema.GroupResource{Group: k.Group, Resource: k.Plural}.String()
}

type discoveredGroup struct {
	Metadata struct{ Name string }
	// Versions begin with the preferred one.
	Versions []struct {
		Version   string
		Resources []struct {
			Resource, SingularResource, Scope string
			ResponseKind                      metav1.GroupVersionKind
			ShortNames, Verbs                 []string
		}
	}
}

// Discover lists every kind that the cluster knows. Any account may ask.
func (c *Cluster) Discover(ctx context.Context) (all []Kind, err error) {
	client, _ := c.Group(corev1.SchemeGroupVersion) // New has shown that it cannot fail.
	for _, root := range []string{"/api", "/apis"} {
		var document struct {
			Kind  string
			Items []discoveredGroup
		}
		if err := fetch(ctx, client.Get().AbsPath(root).SetHeader("Accept", aggregatedDiscovery), &document); err != nil {
			return nil, err
		}
		if document.Kind != "APIGroupDiscoveryList" {
			return nil, errors.New("the API server has no aggregated discovery; that takes Kubernetes 1.27 or later")
		}
		for _, group := range document.Items {
			all = append(all, group.kinds()...)
		}
	}
	return all, nil
}

func (g discoveredGroup) kinds() (found []Kind) {
	for _, version := range g.Versions {
		for _, r := range version.Resources {
			if slices.ContainsFunc(found, func(k Kind) bool { return k.Plural == r.Resource }) {
				continue
			}
			found = append(found, Kind{
				GroupVersionKind: schema.GroupVersionKind{Group: g.Metadata.Name, Version: version.Version, Kind: r.ResponseKind.Kind},
				Plural:           r.Resource, Singular: r.SingularResource, ShortNames: r.ShortNames,
				Namespaced: r.Scope == "Namespaced", Watchable: slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch"),
			})
		}
	}
	return found
}
