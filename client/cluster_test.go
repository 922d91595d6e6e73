//go:build cluster

package client_test

import (
	"errors"
	"testing"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/store/crd"
	"example.com/fission-bundle/internal/store/crd/crdtest"
	"example.com/fission-bundle/internal/testkit"
)

// TestContractOnKubernetes is TestContract for the backend that needs a cluster. The clauses share
// it, so they run one at a time.
func TestContractOnKubernetes(t *testing.T) {
	namespaces := []string{"default", "a", "b", "team", "other"}
	cluster := crdtest.Start(t, namespaces...)
	for backend, store := range map[string]*crd.Store{
		"all namespaces":    crd.New(cluster.Cluster, nil),
		"listed namespaces": crd.New(cluster.Confined(t, namespaces...), namespaces),
	} {
		t.Run(backend, func(t *testing.T) {
			c := client.Over(store)
			for name, clause := range clauses() {
				cluster.Run(t, name, func(t *testing.T) {
					clause(t, subject{c, func() *client.Client {
						dropWatchCache(t, cluster)
						return c
					}})
				})
			}
		})
	}
}

// dropWatchCache makes the API server forget the changes to environments. It does so whenever the
// names that it has accepted for them change, and it puts those right again by itself.
func dropWatchCache(t *testing.T, cluster *crdtest.Cluster) {
	const definition = "crd/environments.fission.io"
	cluster.Kubectl(t, "", "patch", definition, "--subresource=status", "--type=merge", "-p", `{"status": {"acceptedNames": {"categories": ["wrong"]}}}`)
	testkit.Eventually(t, func() error {
		if cluster.Kubectl(t, "", "get", definition, "-o", "jsonpath={.status.acceptedNames.categories[0]}") == "wrong" {
			return errors.New("the definition's names are still wrong")
		}
		return nil
	})
}
