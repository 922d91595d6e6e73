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
	return time.Since(c.idleSince) > maxTCPIdle || !errors.Is(c.Peek(), syscall.EAGAIN)
}
