package proxy

import (
	"errors"
	"syscall"
	"time"
)

// maxTCPIdle is shorter than the time after which common servers close an idle connection.
const maxTCPIdle = time.Second

// stale reports whether an idle TCP connection should not be trusted with a request. A write to one
// that the instance has closed succeeds, unlike on a Unix socket, and then nobody can tell whether
// the request was run.
func (c *conn) stale() bool {
	if time.Since(c.idleSince) > maxTCPIdle {
		return true
	}
	raw, err := c.SyscallConn()
	if err != nil {
		return true
	}
	var peeked error
	err = raw.Control(func(fd uintptr) {
		var next [1]byte
		_, _, peeked = syscall.Recvfrom(int(fd), next[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err != nil || !errors.Is(peeked, syscall.EAGAIN)
}
