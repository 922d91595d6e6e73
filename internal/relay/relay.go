// Package relay copies what a child process prints to a writer.
package relay

import (
	"io"
	"os"
	"syscall"
	"time"
)

const (
	bufferSize = 16 << 10
	// breather is how long small writes may gather in the pipe. Waking for each would cost more than all else.
	breather = time.Millisecond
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
	draining, copied := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(copied)
		copyGathering(to, from, draining)
	}()
	return pipe, func() {
		defer func() { _ = from.Close() }()
		_ = from.SetReadDeadline(time.Now())
		close(draining)
		<-copied
		if raw, err := from.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { copyWaiting(to, int(fd)) })
		}
	}, nil
}

// copyGathering copies until a read fails. It pauses when small reads come in quick succession.
func copyGathering(to io.Writer, from io.Reader, draining <-chan struct{}) {
	buffer := make([]byte, bufferSize)
	for {
		asked := time.Now()
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		hurried := n < bufferSize/2 && time.Since(asked) < breather
		_, _ = to.Write(buffer[:n]) // There is nobody to tell.
		if hurried {
			select {
			case <-time.After(breather):
			case <-draining:
			}
		}
	}
}

// copyWaiting reads a descriptor that does not block, for no more than the largest pipe can hold.
func copyWaiting(to io.Writer, fd int) {
	buffer := make([]byte, bufferSize)
	for left := 1 << 20; left > 0; {
		n, _ := syscall.Read(fd, buffer)
		if n <= 0 {
			return
		}
		_, _ = to.Write(buffer[:n]) // There is nobody to tell.
		left -= n
	}
}
