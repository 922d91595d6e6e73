// Package socket has connections that cost less for each request than package net's. They never
// hand their thread to the scheduler, seldom touch a timer, and skip reads that would find nothing.
package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

// Duplex is a Unix or TCP connection.
type Duplex interface {
	net.Conn
	syscall.Conn
	CloseWrite() error
}

// Conn is a Duplex in front of another, which must not be used any more.
type Conn struct {
	Duplex
	raw      syscall.RawConn
	in, out  transfer
	deadline readDeadline
	// asking is askStep, and asked is set once that has sent.
	asking func(fd uintptr) bool
	asked  bool
}

// transfer is the read or the write in progress. Keeping it here spares each an allocation.
type transfer struct {
	sync.Mutex
	data []byte
	done int
	err  error
	// step reports false if it has to wait for the socket.
	step func(fd uintptr) bool
}

// New takes over a connection.
func New(duplex Duplex) *Conn {
	c := &Conn{Duplex: duplex}
	c.raw, _ = duplex.SyscallConn() // It fails only for a nil connection.
	c.in.step, c.out.step, c.asking = c.in.receive, c.out.send, c.askStep
	return c
}

func (c *Conn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c.in.begin(p)
	defer c.in.end()
	if err := c.await(c.in.step); err != nil || c.in.err != nil {
		return 0, c.failure("read", err, c.in.err)
	}
	if c.in.done == 0 {
		return 0, io.EOF
	}
	return c.in.done, nil
}

func (c *Conn) Write(p []byte) (int, error) {
	c.out.begin(p)
	defer c.out.end()
	if err := c.raw.Write(c.out.step); err != nil || c.out.err != nil {
		return c.out.done, c.failure("write", err, c.out.err)
	}
	return c.out.done, nil
}

// Ask sends as much as the socket takes at once, and returns how much. If that was all, it waits
// until the read deadline for an answer to begin, where a read would first try in vain.
// Errors are left for the next write or read to meet again.
func (c *Conn) Ask(question []byte) (sent int) {
	c.out.begin(question)
	defer c.out.end()
	c.asked = false
	_ = c.await(c.asking)
	return c.out.done
}

// askStep sends from within a read, since the poller forgets what arrived before the read began.
func (c *Conn) askStep(fd uintptr) bool {
	if c.asked {
		return true
	}
	c.asked = true
	return !c.out.send(fd) || c.out.err != nil
}

// Peek reports why nothing can be read at once: io.EOF, a failure, or syscall.EAGAIN. It does not wait.
func (c *Conn) Peek() (found error) {
	if err := c.raw.Control(func(fd uintptr) { found = peek(fd) }); err != nil {
		return err
	}
	return found
}

func peek(fd uintptr) error {
	var next [1]byte
	n, err := receive(fd, next[:], syscall.MSG_PEEK)
	if err == nil && n == 0 {
		return io.EOF
	}
	return err
}

// failure words an error of waiting, or else one of the system call, as package net does.
func (c *Conn) failure(op string, waiting, calling error) error {
	cause := errors.Unwrap(waiting)
	if waiting == nil {
		cause = os.NewSyscallError(op, calling)
	}
	return &net.OpError{Op: op, Net: c.LocalAddr().Network(), Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: cause}
}

func (t *transfer) begin(data []byte) {
	t.Lock()
	t.data, t.done, t.err = data, 0, nil
}

func (t *transfer) end() {
	t.data = nil
	t.Unlock()
}

func (t *transfer) receive(fd uintptr) (ended bool) {
	n, err := receive(fd, t.data, 0)
	if isAgain(err) {
		return false
	}
	t.done, t.err = n, err
	return true
}

func (t *transfer) send(fd uintptr) (ended bool) {
	for t.done < len(t.data) && t.err == nil {
		n, err := send(fd, t.data[t.done:])
		if isAgain(err) {
			return false
		}
		t.done, t.err = t.done+max(n, 0), err
	}
	return true
}

func isAgain(err error) bool { return errors.Is(err, syscall.EAGAIN) }
