package proxy

import (
	"bufio"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/socket"
)

const (
	dialTimeout = 5 * time.Second
	// maxIdleConns bounds what a burst leaves open to one instance.
	maxIdleConns = 256
)

// Backend is an instance, with the connections to it that are kept alive.
type Backend struct {
	endpoint runner.Endpoint
	// Vouch, if set, is called after each dial. Its error says that the connection may lead to another instance.
	Vouch func() error

	mu       sync.Mutex
	idle     []*conn
	answered bool
	closed   bool
}

// NewBackend returns a backend with no connections yet.
func NewBackend(endpoint runner.Endpoint) *Backend { return &Backend{endpoint: endpoint} }

// Close closes the idle connections, and each of the others when its request ends.
func (b *Backend) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, c := range b.idle {
		c.Close()
	}
	b.idle = nil
}

// IsProcess reports whether the instance runs on this machine, and not in a pod.
func (b *Backend) IsProcess() bool { return b.endpoint.Network == "unix" }

// Reloadable reports whether the instance would take a request for its load endpoint as one.
func (b *Backend) Reloadable() bool { return b.endpoint.Reloadable }

// Proven reports whether the instance has ever completed a request.
func (b *Backend) Proven() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.answered
}

// take returns the connection that was used last, or a new one.
func (b *Backend) take() (c *conn, reused bool, err error) {
	for c = b.lastIdle(); c != nil; c = b.lastIdle() {
		if b.endpoint.Network != "tcp" || !c.stale() {
			return c, true, nil
		}
		c.Close()
	}
	c, err = b.dial()
	return c, false, err
}

func (b *Backend) lastIdle() (c *conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.idle) - 1; last >= 0 {
		c, b.idle = b.idle[last], b.idle[:last]
	}
	return c
}

func (b *Backend) dial() (*conn, error) {
	dialer := net.Dialer{Deadline: time.Now().Add(dialTimeout)}
	for {
		dialed, err := dialer.Dial(b.endpoint.Network, b.endpoint.Address)
		if errors.Is(err, syscall.EAGAIN) { // A Unix socket's backlog is full, where TCP would wait.
			time.Sleep(time.Millisecond)
			continue
		} else if err != nil {
			return nil, err
		}
		if b.Vouch != nil {
			if err := b.Vouch(); err != nil {
				dialed.Close()
				return nil, err
			}
		}
		c := &conn{Conn: socket.New(dialed.(socket.Duplex))}
		c.in = bufio.NewReader(readerFunc(c.read))
		return c, nil
	}
}

func (b *Backend) keep(c *conn, idleSince time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answered = true
	if b.closed || len(b.idle) >= maxIdleConns {
		c.Close()
		return
	}
	b.idle, c.idleSince = append(b.idle, c), idleSince
}

type conn struct {
	*socket.Conn
	in *bufio.Reader
	// headRoom is how many more bytes may be read of a reply's head, or negative in its body.
	headRoom  int
	idleSince time.Time
	// broken is kept, since a socket reports a reset only once.
	broken error
	plain  plainReply
}

// ErrHugeHead is the error of a reply whose head passes maxHeadSize.
var ErrHugeHead = errors.New("its reply has more than 1 MiB of headers, a fixed limit")

const maxHeadSize = 1 << 20

func (c *conn) read(p []byte) (int, error) {
	if c.headRoom == 0 {
		return 0, ErrHugeHead
	}
	if c.broken != nil {
		return 0, c.broken
	}
	n, err := c.Read(p)
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.broken = err
	}
	if c.headRoom > 0 {
		c.headRoom = max(0, c.headRoom-n)
	}
	return n, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
