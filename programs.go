package main

import (
	"context"
	"io"

	"example.com/fission-bundle/internal/binaryenv"
	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/goenv"
	"example.com/fission-bundle/internal/staticenv"
)

// program is something other than the platform that this file holds, so that nothing else need be installed.
type program func(ctx context.Context, environ []string, stderr io.Writer) error

// programFor returns the program that a lone argument names, or nil. Runners, images and build scripts use these.
func programFor(args []string) program {
	if len(args) != 1 {
		return nil
	}
	return map[string]program{
		"--binary-runtime": binaryenv.ServeAsTold,
		"--go-runtime":     goenv.ServeAsTold,
		"--static-runtime": staticenv.ServeAsTold,
		"--go-build":       goenv.Build,
		"--builder-server": builderenv.ServeAsTold,
	}[args[0]]
}
