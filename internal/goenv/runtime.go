// Package goenv is the Go runtime and builder.
//
// The builder links a function's handlers and package host into one executable. The runtime waits in
// the pool, and on load replaces itself with that executable, which keeps the listener.
package goenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/loadserver"
)

// busyPatience bounds the wait for an executable that is still open for writing.
const busyPatience = 2 * time.Second

// ServeAsTold is the runtime, for a process that a runner has started. A successful load does not return.
func ServeAsTold(ctx context.Context, environ []string, stderr io.Writer) error {
	cfg, err := loadserver.AsTold(environ, stderr)
	if err != nil {
		return err
	}
	return loadserver.Serve(ctx, cfg, func(request loadserver.Request) (loadserver.Function, error) {
		return nil, become(cfg, request)
	})
}

// become replaces this process with the function, which answers the load request.
func become(cfg loadserver.Config, request loadserver.Request) error {
	executable, err := findExecutable(request.CodePath)
	if err != nil {
		return err
	}
	args := []string{executable}
	for _, socket := range []any{cfg.Listener, request.Conn} {
		fd, err := inheritable(socket)
		if err != nil {
			return fmt.Errorf("cannot hand a socket to the function: %w", err)
		}
		defer func() { _ = syscall.Close(fd) }() // It is only a copy.
		args = append(args, strconv.Itoa(fd))
	}
	args = append(args, request.EntryPoint)
	// Of two values for a name, a Go program would take the first. Environ keeps only the last.
	variables := (&exec.Cmd{Env: append([]string{}, slices.Concat(cfg.Env, request.Variables)...)}).Environ()

	// A child that the fetcher's process forked as it wrote the file holds it open, until its own exec.
	for deadline := time.Now().Add(busyPatience); ; time.Sleep(time.Millisecond) {
		if err = syscall.Exec(executable, args, variables); !errors.Is(err, syscall.ETXTBSY) || time.Now().After(deadline) {
			break
		}
	}
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("the executable was not built for %s/%s; %s", runtime.GOOS, runtime.GOARCH, buildIt)
	case errors.Is(err, syscall.ENOENT):
		return errors.New("the executable needs a C library that the runtime lacks; build it with CGO_ENABLED=0, or use an image that has it")
	case errors.Is(err, syscall.E2BIG):
		return errors.New("the function's variables are too large for a process; deliver large values as files")
	}
	return fmt.Errorf("cannot start the executable: %w", err)
}

// inheritable returns a copy of a socket's descriptor that survives exec.
func inheritable(socket any) (fd int, err error) {
	conn, ok := socket.(syscall.Conn)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(original uintptr) { fd, err = syscall.Dup(int(original)) })
	return fd, errors.Join(controlErr, err)
}
