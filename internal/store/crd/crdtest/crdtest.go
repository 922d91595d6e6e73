//go:build cluster

// Package crdtest prepares a real cluster for tests of custom resources, and leaves it as it was.
package crdtest

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/testkit"
)

// Namespace is the platform's own, in these tests.
const Namespace = "fission-crdtest"

// Cluster is an administrator's connection to the cluster that FISSION_TEST_KUBECONFIG names.
type Cluster struct {
	*kube.Cluster
	kubectl []string
	// Installed is whether the definitions are the test's own, and so may be deleted.
	Installed bool
}

// Start returns a cluster that has the definitions, the namespaces and no resource of Fission's. It
// waits for the tests of other packages to finish with it.
func Start(t *testing.T, namespaces ...string) *Cluster {
	t.Helper()
	path := os.Getenv("FISSION_TEST_KUBECONFIG")
	if path == "" {
		t.Fatal("set FISSION_TEST_KUBECONFIG to the kubeconfig file of a cluster to test on")
	}
	file, err := os.Open(path)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, file.Close()) })
	testkit.Must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))

	config, err := clientcmd.BuildConfigFromFlags("", path)
	testkit.Must(t, err)
	// client-go would reload certificate files in goroutines that outlive the test.
	testkit.Must(t, rest.LoadTLSFiles(config))
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	c := &Cluster{
		Cluster: connect(t, config),
		kubectl: []string{testkit.Need(t, "kubectl"), "--kubeconfig", path, "--cache-dir", t.TempDir()},
	}
	if c.Kubectl(t, "", "get", "crd", "functions.fission.io", "--ignore-not-found", "-o", "name") == "" {
		c.Installed = true
		t.Cleanup(func() { c.Kubectl(t, "", "delete", "--ignore-not-found", "-f", Path(t, definitions)) })
		c.Install(t)
	}
	if found := c.Kubectl(t, "", "get", resources(), "--all-namespaces", "-o", "name"); found != "" {
		t.Fatalf("these tests delete all of Fission's resources, so they need a cluster with none; this one has:\n%s", found)
	}
	c.createNamespaces(t, append(namespaces, Namespace))
	return c
}

const definitions = "charts/fission-bundle/files/crds"

// Install applies the definitions, and waits until they are in force.
func (c *Cluster) Install(t *testing.T) {
	t.Helper()
	c.Kubectl(t, "", "apply", "-f", Path(t, definitions))
	testkit.Eventually(t, func() error {
		_, err := c.Try("", "get", resources())
		return err
	})
}

func (c *Cluster) createNamespaces(t *testing.T, namespaces []string) {
	var created []string
	t.Cleanup(func() {
		if created != nil {
			c.Kubectl(t, "", append([]string{"delete", "namespace"}, created...)...)
		}
	})
	for _, name := range namespaces {
		if c.Kubectl(t, "", "get", "namespace", name, "--ignore-not-found", "-o", "name") == "" {
			c.Kubectl(t, "", "create", "namespace", name)
			created = append(created, name)
		}
	}
}

// Run runs a subtest, and then deletes all of Fission's resources.
func (c *Cluster) Run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Cleanup(func() { c.Kubectl(t, "", "delete", resources(), "--all", "--all-namespaces", "--wait=false") })
		test(t)
	})
}

// Confined connects as a user with access to Fission's resources in some namespaces, to the leases
// in the platform's, to the secrets and config maps in both, and to nothing else.
func (c *Cluster) Confined(t *testing.T, namespaces ...string) *kube.Cluster {
	t.Helper()
	const user = "fission-crdtest"
	grant := func(namespace, group, resource string) {
		roles := fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s},
 rules: [{apiGroups: [%[2]s], resources: ["*"], verbs: [get, list, watch, create, update, delete]},
         {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch, create, update, delete]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
 roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, user, group)
		roles = "# YAML\n" + roles // kubectl takes what starts with a brace for JSON.
		c.Kubectl(t, roles, "create", "-n", namespace, "-f", "-")
		t.Cleanup(func() { c.Kubectl(t, roles, "delete", "-n", namespace, "-f", "-") })
		testkit.Eventually(t, func() error {
			_, err := c.Try("", "auth", "can-i", "list", resource+"."+group, "-n", namespace, "--as", user)
			return err
		})
	}
	grant(Namespace, "coordination.k8s.io", "leases")
	for _, namespace := range namespaces {
		grant(namespace, "fission.io", "functions")
	}
	config := c.Config()
	config.Impersonate.UserName = user
	return connect(t, config)
}

// connect leaves no connection, and so no goroutine, after the test.
func connect(t *testing.T, config *rest.Config) *kube.Cluster {
	config.WrapTransport = func(transport http.RoundTripper) http.RoundTripper {
		t.Cleanup(func() { utilnet.CloseIdleConnectionsFor(transport) })
		return transport
	}
	cluster, err := kube.New(config, Namespace)
	testkit.Must(t, err)
	return cluster
}

// Kubectl is Try for a command that must succeed.
func (c *Cluster) Kubectl(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, err := c.Try(input, args...)
	testkit.Must(t, err)
	return output
}

// Try runs kubectl, and returns what it printed. An error has its complaints.
func (c *Cluster) Try(input string, args ...string) (string, error) {
	var complaints bytes.Buffer
	command := exec.Command(c.kubectl[0], append(c.kubectl[1:len(c.kubectl):len(c.kubectl)], args...)...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}

// Path returns the place of a file of the repository.
func Path(t *testing.T, relative string) string {
	t.Helper()
	directory, err := os.Getwd()
	testkit.Must(t, err)
	for ; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return filepath.Join(directory, relative)
		}
	}
	t.Fatal("the test is not running in the repository")
	return ""
}

func resources() string {
	var names []string
	for _, kind := range kinds.All() {
		names = append(names, kind.Plural()+".fission.io")
	}
	return strings.Join(names, ",")
}
