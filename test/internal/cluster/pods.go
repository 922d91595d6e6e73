package cluster

import (
	"fmt"
	"strings"

	"example.com/fission-bundle/internal/kube"
)

// Selectors of the platform's own pods, and of those that it starts.
const (
	rolePods     = "app.kubernetes.io/name=fission-bundle"
	functionPods = kube.ManagedByLabel + "=" + kube.ManagedBy
)

// Logs is all that the roles' present pods have printed, each line with its pod's name.
func (p *Platform) Logs() (string, error) {
	return p.Kubectl("logs", "-n", Namespace, "-l", rolePods, "--prefix", "--tail=-1", "--ignore-errors")
}

// withLogs adds to an error the state of the roles' pods, and what they have printed.
func (p *Platform) withLogs(err error) error {
	if err == nil {
		return nil
	}
	// What cannot be read is left out, since err matters more.
	pods, _ := p.Kubectl("get", "pods", "-n", Namespace)
	logs, _ := p.Logs()
	return fmt.Errorf("%w\n%s%s", err, pods, logs)
}

// Wipe deletes every Fission resource, secret and config map in the served namespaces, and waits
// until the functions' pods have gone.
func (p *Platform) Wipe() error {
	definitions, err := p.Kubectl("api-resources", "--api-group", "fission.io", "-o", "name")
	if err != nil {
		return err
	}
	for _, namespace := range servedNamespaces() {
		if _, err := p.Kubectl("delete", "-n", namespace, strings.Join(append(strings.Fields(definitions), "secrets", "configmaps"), ","),
			"--field-selector", "metadata.name!=fission-instances,metadata.name!=kube-root-ca.crt", "--wait=false"); err != nil {
			return err
		}
	}
	return p.withLogs(p.awaitNoFunctionPods())
}

func (p *Platform) awaitNoFunctionPods() error {
	for _, namespace := range servedNamespaces() {
		if err := p.awaitNoPods(namespace, functionPods); err != nil {
			return err
		}
	}
	return nil
}

func (p *Platform) awaitNoPods(namespace, selector string) error {
	return eventually(func() error {
		pods, err := p.Kubectl("get", "pods", "-n", namespace, "-l", selector)
		if err == nil && pods != "" {
			err = fmt.Errorf("pods remain in namespace %s:\n%s", namespace, pods)
		}
		return err
	})
}
