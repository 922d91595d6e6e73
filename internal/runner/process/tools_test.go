package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestImagesMapToBuiltInRuntimes(t *testing.T) {
	for image, want := range map[string]string{
		"node":                                 "node",
		"nodejs":                               "node",
		"fission/node-env-22:1.2":              "node",
		"ghcr.io/fission/python-env":           "python",
		"localhost:5000/Python3@sha256:abc123": "python",
		"fission/binary-env:latest":            "binary",
		"fission/python-builder":               "",
	} {
		if got := builtInName(image, "-env"); got != want {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

func TestLocatingAnInterpreter(t *testing.T) {
	for script, want := range map[string]string{
		`echo 'shim: using 20'; echo '{"path": "/real/node", "version": "20.1"}'`: "Node.js 20.1 at /real/node",
		`echo '{"path": "/real/node", "version": "18.2"}'`:                        "18.2, which is too old; install Node.js 18.19 or later",
		`echo hello`:                         "is not a Node.js interpreter; install",
		`echo 'no such version' >&2; exit 1`: "no such version); install",
	} {
		program := filepath.Join(t.TempDir(), "node")
		if err := os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := toolsOf(Config{Node: program})["node"].describe(t.Context()); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
