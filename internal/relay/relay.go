// Package relay copies what a child process prints to a writer.
package relay

import (
	"io"
	"os"
	"syscall"
	"time"
)

// To returns a pipe whose contents are copied to a writer, which may be nil. Drain copies what is
// in the pipe by then, however slow the writer, and does not wait for a stray process that holds it open.
func To(to io.Writer) (pipe *os.File, drain func(), err error) {
	from, pipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if to == nil {
		to = io.Discard
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(to, from) // It ends with the pipe, or at the deadline.
	}()
	return pipe, func() {
		defer func() { _ = from.Close() }()
		_ = from.SetReadDeadline(time.Now())
		<-copied
		if raw, err := from.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { copyWaiting(to, int(fd)) })
		}
	}, nil
}

// copyWaiting reads a descriptor that does not block, for no more than the largest pipe can hold.
func copyWaiting(to io.Writer, fd int) {
	buffer := make([]byte, 16<<10)
	for left := 1 << 20; left > 0; {
		n, _ := syscall.Read(fd, buffer)
		if n <= 0 {
			return
		}
		_, _ = to.Write(buffer[:n]) // There is nobody to tell.
		left -= n
	}
}
