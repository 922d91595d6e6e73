package process

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestTheNextBundleAsksNodeAgainOnlyIfItMayHaveChanged(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	config := Config{Node: filepath.Join(dir, "node"), Cache: filepath.Join(dir, "cache")}
	install := func(path, version string) {
		script := fmt.Sprintf("#!/bin/sh\nprintf x >> '%s/probes'\necho '{\"path\": %q, \"version\": %q}'\n", dir, path, version)
		testkit.Must(t, os.WriteFile(config.Node, []byte(script), 0o700))
	}
	launch := func(what, version string, probes int) {
		t.Helper()
		found, err := toolsOf(config)["node"].find(t.Context())
		testkit.Must(t, err)
		marks, err := os.ReadFile(filepath.Join(dir, "probes"))
		testkit.Must(t, err)
		testkit.Same(t, what+": version", found.Version, version)
		testkit.Same(t, what+": probes so far", len(marks), probes)
	}
	install(config.Node, "20.1.0")
	launch("the first launch", "20.1.0", 1)
	launch("the second", "20.1.0", 1)
	install(config.Node, "22.10.0")
	launch("after an upgrade", "22.10.0", 2)
	toolsOf(config)["node"].forget()
	launch("after a failed start", "22.10.0", 3)
	testkit.Must(t, os.WriteFile(filepath.Join(config.Cache, "node.json"), []byte("{"), 0o600))
	launch("with a damaged memo", "22.10.0", 4)
	install("/elsewhere/node", "24.0.0")
	launch("a shim", "24.0.0", 5)
	launch("the shim again", "24.0.0", 6)
}
