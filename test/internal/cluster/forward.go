package cluster

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// Forward returns a URL on this machine for a Service of the platform's that has no node port. It
// leads to one pod, until that ends or stop is called.
func (p *Platform) Forward(service string, port int) (url string, stop func(), err error) {
	var complaints strings.Builder
	cmd := exec.Command("kubectl", "--kubeconfig", p.Kubeconfig, "--namespace", Namespace,
		"port-forward", "--address", "127.0.0.1", "service/"+service, fmt.Sprint(":", port))
	cmd.Stderr = &complaints
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = cmd.Process.Kill() // It may have ended already.
		_ = cmd.Wait()         // It was killed.
	}
	var address string
	if _, err := fmt.Fscanf(output, "Forwarding from %s", &address); err != nil {
		stop()
		return "", nil, fmt.Errorf("cannot forward to the Service %s: %w\n%s", service, err, &complaints)
	}
	go func() { _, _ = io.Copy(io.Discard, output) }() // It prints a line for each connection.
	return "http://" + address, stop, nil
}
