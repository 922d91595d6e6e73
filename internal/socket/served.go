package socket

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// watchDelay is how late a caller's leaving may be noticed.
const watchDelay = 100 * time.Millisecond

// Served is a connection for net/http to serve.
//
// To notice that a caller has left, net/http keeps a read of one byte waiting beside every handler,
// and interrupts it afterwards. Served answers that read with nothing, and watches in its place, but
// only beside a handler that takes a while.
type Served struct {
	*Conn
	hangUp context.CancelFunc
	// handling is set from the read that was answered with nothing until the next.
	handling atomic.Bool
	// One timer serves all the requests that come before it fires.
	timer   *time.Timer
	pending atomic.Bool
	// stall runs while a write waits for room.
	stall *time.Timer
}

// NewServed takes over a connection. Its Context must be the server's ConnContext.
func NewServed(duplex Duplex) *Served {
	s := &Served{Conn: New(duplex), hangUp: func() {}}
	s.timer = time.AfterFunc(time.Hour, s.watch)
	s.timer.Stop()
	return s
}

// Context returns one that ends when the caller leaves during a request. Call it before any read.
func (s *Served) Context(parent context.Context) (ctx context.Context) {
	ctx, s.hangUp = context.WithCancel(context.WithValue(parent, servedKey{}, s))
	return ctx
}

type servedKey struct{}

// CheckCaller is the Err of a request's context, which first looks whether the caller has just left.
func CheckCaller(ctx context.Context) error {
	if s, served := ctx.Value(servedKey{}).(*Served); served && s.handling.Load() {
		if err := s.Peek(); err != nil && !isAgain(err) {
			s.hangUp()
		}
	}
	return ctx.Err()
}

// Read never answers with nothing twice in a row, so whoever really wants one byte gets it.
func (s *Served) Read(p []byte) (int, error) {
	if len(p) == 1 && !s.handling.Swap(true) {
		if !s.pending.Swap(true) {
			s.timer.Reset(watchDelay)
		}
		return 0, nil
	}
	s.handling.Store(false)
	return s.Conn.Read(p)
}

// watch takes no data, and needs no interrupting: it ends on all that would end the next read.
func (s *Served) watch() {
	if s.pending.Store(false); !s.handling.Load() {
		return
	}
	var found error
	err := s.await(func(fd uintptr) bool {
		found = peek(fd)
		return !isAgain(found)
	})
	if found != nil && !errors.Is(err, os.ErrDeadlineExceeded) && s.handling.Load() {
		s.hangUp()
	}
}

// Close also ends the context.
func (s *Served) Close() error {
	s.hangUp()
	err := s.Conn.Close()
	if s.stall != nil {
		s.stall.Stop()
	}
	return err
}
