// Package binaryenv is the runtime of the binary environment: it runs a program
// for each request, with the body as its input and its output as the reply.
package binaryenv

import (
	"context"
	"io"
	"strconv"
	"strings"
	"syscall"

	"example.com/fission-bundle/internal/loadserver"
)

// function is a program with what each run of it gets.
type function struct {
	*program
	// No request can displace one of the function's own variables.
	inherited, own []string
	stderr         io.Writer
}

// Serve answers requests until ctx ends. It then kills the programs that are still running, waits
// for them, and returns nil. With no PATH in cfg.Env, programs get a standard one.
func Serve(ctx context.Context, cfg loadserver.Config) error {
	return loadserver.Serve(ctx, cfg, func(request loadserver.Request) (loadserver.Function, error) {
		found, err := loadProgram(request.CodePath, request.EntryPoint)
		if err != nil {
			return nil, err
		}
		return &function{program: found, inherited: cfg.Env, own: request.Variables, stderr: request.Log.Writer()}, nil
	})
}

// ServeAsTold is Serve for a process that a runner has started.
func ServeAsTold(ctx context.Context, environ []string, stderr io.Writer) error {
	for _, variable := range environ {
		if descriptor, found := strings.CutPrefix(variable, "FISSION_LISTEN_FD="); found {
			if fd, err := strconv.Atoi(descriptor); err == nil {
				syscall.CloseOnExec(fd + 1) // The runtime's own lifeline. Each program gets another.
			}
		}
	}
	cfg, err := loadserver.AsTold(environ, stderr)
	if err != nil {
		return err
	}
	return Serve(ctx, cfg)
}
