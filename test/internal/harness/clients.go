package harness

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Fission runs the CLI against the bundle's apiserver, and returns what it printed.
func (b *Bundle) Fission(args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(b.bin, "fission"), args...)
	cmd.Env = []string{"FISSION_URL=" + b.APIServer, "FISSION_TOKEN=" + b.Token}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("fission %q: %w\n%s", args, err, output)
	}
	return string(output), nil
}

// Instances lists a function's instances, oldest first. With no function, it lists the warm ones.
func (b *Bundle) Instances(function string) ([]wire.Instance, error) {
	apiserver, err := rest.New(b.APIServer, b.Token)
	if err != nil {
		return nil, err
	}
	defer apiserver.Close()
	all, err := apiserver.Instances(context.Background(), wire.InstanceFilter{})
	return slices.DeleteFunc(all, func(i wire.Instance) bool { return i.Function != function }), err
}
