package harness

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Client calls a platform by its URLs and token, on this machine or on a cluster.
type Client struct {
	datadir.Connection
	// Bin is the directory that [Build] wrote.
	Bin string
}

// Command returns a command of the CLI against the apiserver.
func (c *Client) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.Bin, "fission"), args...)
	cmd.Env = []string{"FISSION_URL=" + c.APIServer, "FISSION_TOKEN=" + c.Token} // With no HOME, it has no kubeconfig.
	return cmd
}

// Fission runs a Command, and returns what it printed.
func (c *Client) Fission(args ...string) (string, error) {
	output, err := c.Command(args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("fission %q: %w\n%s", args, err, output)
	}
	return string(output), nil
}

// Instances lists a function's instances, oldest first. With no function, it lists the warm ones.
func (c *Client) Instances(function string) ([]wire.Instance, error) {
	apiserver, err := rest.New(c.APIServer, c.Token)
	if err != nil {
		return nil, err
	}
	defer apiserver.Close()
	all, err := apiserver.Instances(context.Background(), wire.InstanceFilter{})
	return slices.DeleteFunc(all, func(i wire.Instance) bool { return i.Function != function }), err
}

// Run runs a program, and returns its standard output. An error has all that it printed.
func Run(program string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w\n%s%s", program, args, err, output, &complaints)
	}
	return string(output), nil
}
