// Package cluster installs the chart on a test cluster, for end-to-end tests and benchmarks.
// test/cluster/run.sh provides the cluster and the images, and names them in the environment.
package cluster

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/test/internal/harness"
)

const (
	// Namespace is the platform's own.
	Namespace = "fission"
	release   = "fission"
	patience  = 3 * time.Minute
)

func servedNamespaces() []string { return []string{"default", "team"} }

// Platform is an installed release of the chart. It serves the namespaces default and team.
type Platform struct {
	// Client has the URLs of the Services' node ports, which last until Uninstall.
	harness.Client
	// Kubeconfig is the cluster's file. Nothing here reads the developer's own.
	Kubeconfig string
	// RoleToken is the credential of the roles' internal listeners.
	RoleToken string

	registry, tag string
	values        []string
}

// Install installs the chart, and returns once the router and the apiserver answer. Each value is
// one for helm's --set, and bin is the directory that [harness.Build] wrote.
func Install(bin string, values ...string) (*Platform, error) {
	p := &Platform{
		Client:     harness.Client{Bin: bin},
		Kubeconfig: os.Getenv("FISSION_TEST_KUBECONFIG"),
		registry:   os.Getenv("FISSION_TEST_REGISTRY"),
		tag:        os.Getenv("FISSION_TEST_TAG"),
		values:     values,
	}
	if p.Kubeconfig == "" || p.registry == "" || p.tag == "" {
		return nil, errors.New("FISSION_TEST_KUBECONFIG, FISSION_TEST_REGISTRY and FISSION_TEST_TAG must name a cluster and its images; " +
			"'test/cluster/run.sh run COMMAND' sets them")
	}
	for _, namespace := range append(servedNamespaces(), Namespace) {
		if _, err := p.Kubectl("create", "namespace", namespace); err != nil && !strings.Contains(err.Error(), "AlreadyExists") {
			return nil, err
		}
	}
	if err := p.applyChart(); err != nil {
		return nil, err
	}
	if err := p.locate(); err != nil {
		return nil, err
	}
	return p, p.awaitAnswers()
}

// Upgrade is helm upgrade, with these values on top of Install's. Those of earlier upgrades are dropped.
func (p *Platform) Upgrade(values ...string) error {
	if err := p.applyChart(values...); err != nil {
		return err
	}
	return p.awaitAnswers()
}

// Uninstall removes the release, and waits until its pods and the functions' have gone. Resources stay.
func (p *Platform) Uninstall() error {
	if _, err := p.Helm("uninstall", release, "--wait", "--timeout", patience.String()); err != nil {
		return err
	}
	return errors.Join(p.awaitNoPods(Namespace, rolePods), p.awaitNoFunctionPods())
}

// Image is the full name of one of the images that were built for the tests, such as plain-env.
func (p *Platform) Image(name string) string { return p.registry + "/" + name + ":" + p.tag }

// Kubectl runs kubectl and returns its standard output. The namespace is default unless -n is given.
func (p *Platform) Kubectl(args ...string) (string, error) {
	return harness.Run("kubectl", append([]string{"--kubeconfig", p.Kubeconfig, "--namespace", "default"}, args...)...)
}

// Helm runs helm in the platform's namespace, and returns its standard output.
func (p *Platform) Helm(args ...string) (string, error) {
	return harness.Run("helm", append([]string{"--kubeconfig", p.Kubeconfig, "--namespace", Namespace}, args...)...)
}

func (p *Platform) applyChart(values ...string) error {
	root, err := harness.Run("go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return err
	}
	chart := filepath.Join(strings.TrimSpace(root), "charts", "fission-bundle")
	args := []string{"upgrade", "--install", release, chart, "--wait", "--timeout", patience.String()}
	for _, value := range slices.Concat([]string{
		"namespaces={" + strings.Join(servedNamespaces(), ",") + "}", "router.service.type=NodePort", "apiserver.service.type=NodePort",
	}, p.values, values) {
		args = append(args, "--set", value)
	}
	// A tag may be all digits, which --set would make a number of.
	_, err = p.Helm(append(args, "--set-string", "image.registry="+p.registry, "--set-string", "image.tag="+p.tag)...)
	return p.withLogs(err)
}

// locate reads the URLs and the tokens from the cluster.
func (p *Platform) locate() error {
	var failures []error
	field := func(object, path string) string {
		value, err := p.Kubectl("get", "-n", Namespace, object, "-o", "jsonpath={"+path+"}")
		failures = append(failures, err)
		first, _, _ := strings.Cut(value, " ")
		return first
	}
	node := field("nodes", `.items[0].status.addresses[?(@.type=="InternalIP")].address`)
	p.Router = "http://" + net.JoinHostPort(node, field("service/router", `.spec.ports[?(@.name=="http")].nodePort`))
	p.APIServer = "http://" + net.JoinHostPort(node, field("service/apiserver", `.spec.ports[?(@.name=="api")].nodePort`))
	token := func(key string) string {
		value, err := base64.StdEncoding.DecodeString(field("secret/"+kube.CredentialsSecret, ".data."+key))
		failures = append(failures, err)
		return strings.TrimSpace(string(value))
	}
	p.Token, p.RoleToken = token("admin-token"), token("role-token")
	return errors.Join(failures...)
}

// awaitAnswers is needed because a Service can refuse connections for a moment after its pods are ready.
func (p *Platform) awaitAnswers() error {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	return p.withLogs(eventually(func() error {
		reply, err := client.Get(p.Router + "/readyz")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("the router answers %s", reply.Status)
		}
		_, err = p.Fission("check")
		return err
	}))
}

// eventually polls check until it returns nil, and returns its last error otherwise.
func eventually(check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
