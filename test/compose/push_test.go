//go:build cluster

package compose

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// One rule of the Makefile pushes every image, so the smallest stands for all.
func TestMakePushesToTheNamedRegistry(t *testing.T) {
	t.Chdir("../..")
	registry := startRegistry(t) + "/team"
	image := registry + "/fission-bundle:pushed"
	shell(t, "make image-fission-bundle PUSH=1 TAG=pushed REGISTRY="+registry)
	shell(t, "docker rmi "+image+" && docker pull "+image)
	t.Cleanup(func() { shell(t, "docker rmi "+image) })
	if version := shell(t, "docker run --rm --read-only "+image+" --version"); !strings.HasPrefix(version, "fission-bundle version") {
		t.Errorf("the image that was pulled says %q", version)
	}
}

// startRegistry returns the address of an empty registry on loopback, where Docker needs no TLS.
func startRegistry(t *testing.T) (address string) {
	dir := t.TempDir()
	config := filepath.Join(dir, "config.yaml")
	testkit.Must(t, os.WriteFile(config, fmt.Appendf(nil,
		"{version: 0.1, http: {addr: '127.0.0.1:0'}, storage: {filesystem: {rootdirectory: %q}}}", dir), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	testkit.Must(t, err)
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "docker-registry"), "serve", config)
	cmd.Stdout, cmd.Stderr = log, log
	testkit.Must(t, errors.Join(cmd.Start(), log.Close()))
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context has killed it.

	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)"`)
	testkit.Eventually(t, func() error {
		printed, err := os.ReadFile(log.Name())
		match := listening.FindSubmatch(printed)
		if match == nil {
			return errors.Join(err, fmt.Errorf("the registry is not listening: %s", printed))
		}
		address = string(match[1])
		return nil
	})
	return address
}
