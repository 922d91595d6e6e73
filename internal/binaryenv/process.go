package binaryenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// ServeAsTold is Serve for a process that a runner has started. Like the other runtimes, it takes its
// listener and its code path from FISSION_LISTEN_FD and FISSION_CODE_PATH, or else listens on port 8888.
func ServeAsTold(ctx context.Context, environ []string, stderr io.Writer) (err error) {
	cfg := Config{Stderr: stderr}
	descriptor := ""
	for _, variable := range environ {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "FISSION_LISTEN_FD":
			descriptor = value
		case "FISSION_CODE_PATH":
			cfg.CodePath = value
		default:
			cfg.Env = append(cfg.Env, variable)
		}
	}
	if cfg.Listener, err = listen(descriptor); err != nil {
		return err
	}
	return Serve(ctx, cfg)
}

func listen(descriptor string) (net.Listener, error) {
	if descriptor == "" {
		return net.Listen("tcp", ":8888")
	}
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return nil, fmt.Errorf("FISSION_LISTEN_FD is %q, which is not a number", descriptor)
	}
	syscall.CloseOnExec(fd + 1) // The runtime's own lifeline. Each program gets another.
	socket := os.NewFile(uintptr(fd), "listener")
	listener, err := net.FileListener(socket)
	if err := errors.Join(err, socket.Close()); err != nil {
		return nil, fmt.Errorf("FISSION_LISTEN_FD: %w", err)
	}
	return listener, nil
}
