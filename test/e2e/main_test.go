// Package e2e drives the real programs: with the scripts in testdata, and with Go where a test has
// to hold requests open.
package e2e

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"example.com/fission-bundle/test/internal/harness"
)

// bin holds the programs. TestMain sets it before any test runs.
var bin string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if bin, err = os.MkdirTemp("", "fission-e2e-"); err != nil {
		return err
	}
	info, _ := debug.ReadBuildInfo()
	if err = harness.Build(bin, slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})); err == nil {
		m.Run()
	}
	if removal := os.RemoveAll(bin); err == nil {
		err = removal
	}
	return err
}
