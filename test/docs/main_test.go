// Package docs checks the manual against the repository and the real programs.
package docs

import (
	"fmt"
	"os"
	"testing"

	"example.com/fission-bundle/test/internal/harness"
)

// root is the repository's.
const root = "../.."

// bin holds the programs. TestMain sets it before any test runs.
var bin string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if bin, err = os.MkdirTemp("", "fission-docs-"); err != nil {
		return err
	}
	if err = harness.Build(bin, false); err == nil {
		m.Run()
	}
	if removal := os.RemoveAll(bin); err == nil {
		err = removal
	}
	return err
}
