package environments_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"testing"

	"example.com/fission-bundle/internal/goenv"
)

// TestMain lets this program stand in for fission-bundle, where a runtime or a builder needs a process of its own.
func TestMain(m *testing.M) {
	programs := map[string]func(context.Context, []string, io.Writer) error{"--go-runtime": goenv.ServeAsTold, "--go-build": goenv.Build}
	if program := programs[os.Args[len(os.Args)-1]]; program == nil {
		m.Run()
	} else if err := program(context.Background(), os.Environ(), os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
