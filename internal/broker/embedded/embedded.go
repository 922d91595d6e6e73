// Package embedded runs a nats-server with JetStream inside the storage role.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// maxPayload leaves room for the headers of the largest message, and for a dead letter's encoding of it.
	maxPayload = 4 << 20
	// JetStream reserves each stream's bound from this. The bounds limit the disk; reservations must not.
	maxStore = 1 << 60
)

// Server has no listener. It is reached by Dial.
type Server struct {
	dir     string
	log     *slog.Logger
	running *server.Server
	// settled is closed once running is set, or the start has failed.
	settled chan struct{}
}

// New returns a server that keeps its streams in a directory, which the caller has locked.
func New(dir string, log *slog.Logger) *Server {
	return &Server{dir: dir, log: log, settled: make(chan struct{})}
}

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) (err error) {
	s.running, err = s.start()
	close(s.settled)
	if err != nil {
		return fmt.Errorf("cannot keep messages in %s: %w", s.dir, err)
	}
	<-ctx.Done()
	s.running.Shutdown()
	s.running.WaitForShutdown()
	return nil
}

func (s *Server) start() (*server.Server, error) {
	started, err := server.NewServer(&server.Options{
		ServerName: "fission-bundle", DontListen: true, NoSigs: true, MaxPayload: maxPayload,
		JetStream: true, StoreDir: s.dir, JetStreamMaxStore: maxStore, JetStreamMaxMemory: 64 << 20,
		SyncAlways: true, // Else a message is acknowledged up to two minutes before it is on disk.
	})
	if err != nil {
		return nil, err
	}
	log := &logger{log: s.log}
	started.SetLogger(log, false, false)
	started.Start()
	if cause := log.fatal.Load(); cause != nil || !started.ReadyForConnections(time.Second) {
		started.Shutdown()
		if cause == nil {
			return nil, errors.New("the broker did not start")
		}
		return nil, errors.New(*cause)
	}
	return started, nil
}

// Dial waits for the server to start, and connects to it.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	select {
	case <-s.settled:
	case <-ctx.Done():
		return nil, errors.New("the broker is still reading its messages")
	}
	if s.running == nil || !s.running.Running() {
		return nil, errors.New("the broker has stopped")
	}
	return s.running.InProcessConn()
}

// logger passes on what is wrong. The server leaves it to Fatalf to end the process, which is the caller's to do.
type logger struct {
	log   *slog.Logger
	fatal atomic.Pointer[string]
}

func (l *logger) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
	l.Errorf(format, args...)
}

func (l *logger) Errorf(format string, args ...any) {
	l.log.Error("broker: " + fmt.Sprintf(format, args...))
}
func (l *logger) Warnf(format string, args ...any) {
	l.log.Warn("broker: " + fmt.Sprintf(format, args...))
}
func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
