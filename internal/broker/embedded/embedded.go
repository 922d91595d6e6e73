// Package embedded runs a nats-server with JetStream inside the storage role.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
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
	running atomic.Pointer[server.Server]
	// settled is closed once the first start has succeeded or failed.
	settled chan struct{}
	// pause is held for writing while clients must not be heard.
	pause sync.RWMutex
}

// New returns a server that keeps its streams in a directory, which the caller has locked.
func New(dir string, log *slog.Logger) *Server {
	return &Server{dir: dir, log: log, settled: make(chan struct{})}
}

// Run serves until ctx ends. JetStream never writes to a stream again after one write has failed, so
// the server is then started anew, as soon as the disk takes writes.
func (s *Server) Run(ctx context.Context) error {
	settle := sync.OnceFunc(func() { close(s.settled) })
	defer settle()
	for ctx.Err() == nil {
		log := newLogger(s.log)
		running, err := s.start(log)
		if err != nil {
			return fmt.Errorf("cannot keep messages in %s: %w", s.dir, err)
		}
		s.running.Store(running)
		settle()
		select {
		case cause := <-log.failedWrites:
			s.awaitDisk(ctx, running, cause)
		case <-ctx.Done():
		}
		running.Shutdown()
		running.WaitForShutdown()
	}
	return nil
}

func (s *Server) start(log *logger) (*server.Server, error) {
	started, err := server.NewServer(&server.Options{
		ServerName: "fission-bundle", DontListen: true, NoSigs: true, MaxPayload: maxPayload,
		JetStream: true, StoreDir: s.dir, JetStreamMaxStore: maxStore, JetStreamMaxMemory: 64 << 20,
		SyncAlways: true, // Else a message is acknowledged up to two minutes before it is on disk.
	})
	if err != nil {
		return nil, err
	}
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
	running := s.running.Load()
	if running == nil || !running.Running() {
		return nil, errors.New("the broker has stopped")
	}
	conn, err := running.InProcessConn()
	if err != nil {
		return nil, err
	}
	return pausable{conn, &s.pause}, nil
}
