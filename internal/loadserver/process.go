package loadserver

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
)

// AsTold returns the Config of a process that a runner has started. Like the other runtimes, it takes its
// listener and its code path from FISSION_LISTEN_FD and FISSION_CODE_PATH, or else listens on port 8888.
func AsTold(environ []string, stderr io.Writer) (cfg Config, err error) {
	cfg.Stderr = stderr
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
	cfg.Listener, err = listen(descriptor)
	return cfg, err
}

func listen(descriptor string) (net.Listener, error) {
	if descriptor == "" {
		return net.Listen("tcp", ":8888")
	}
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return nil, fmt.Errorf("FISSION_LISTEN_FD is %q, which is not a number", descriptor)
	}
	socket := os.NewFile(uintptr(fd), "listener")
	listener, err := net.FileListener(socket)
	if err := errors.Join(err, socket.Close()); err != nil {
		return nil, fmt.Errorf("FISSION_LISTEN_FD: %w", err)
	}
	return listener, nil
}
