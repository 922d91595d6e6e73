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

// ServeInherited is Serve for a process that a runner has started: like the other runtimes, it takes
// its listener and its code path from FISSION_LISTEN_FD and FISSION_CODE_PATH.
func ServeInherited(ctx context.Context, environ []string, stderr io.Writer) error {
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
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return errors.New("the binary runtime needs a listening socket in FISSION_LISTEN_FD; the pool manager starts it")
	}
	syscall.CloseOnExec(fd + 1) // The runtime's own lifeline. Each program gets another.
	socket := os.NewFile(uintptr(fd), "listener")
	cfg.Listener, err = net.FileListener(socket)
	if err := errors.Join(err, socket.Close()); err != nil {
		return fmt.Errorf("FISSION_LISTEN_FD: %w", err)
	}
	return Serve(ctx, cfg)
}
