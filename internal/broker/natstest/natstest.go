// Package natstest runs the servers that a user might have, on the loopback interface.
package natstest

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/testkit"
)

// Server is a nats-server with JetStream, which lasts as long as the test.
type Server struct {
	// Addr is its host and port.
	Addr string
	// Files are what a client needs, under the keys of a trigger's secret.
	Files map[string][]byte

	t       testing.TB
	options server.Options
	client  []nats.Option
	running *server.Server
}

// Start runs a server that wants no credentials, unless adapt says so.
func Start(t testing.TB, adapt func(*server.Options)) *Server {
	s := &Server{t: t, options: server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 50,
		AuthTimeout: 30, TLSTimeout: 30, // Seconds, for a busy machine.
	}}
	if adapt != nil {
		adapt(&s.options)
	}
	s.Resume()
	t.Cleanup(s.Stop)
	s.Addr, s.options.Port = s.running.Addr().String(), s.running.Addr().(*net.TCPAddr).Port
	return s
}

// Stop shuts the server down.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// Resume runs it again, at the same address and on what it had stored.
func (s *Server) Resume() {
	options := s.options
	running, err := server.NewServer(&options)
	testkit.Must(s.t, err)
	s.running = running
	if running.Start(); !running.ReadyForConnections(time.Minute) {
		s.t.Fatal("the NATS server did not start")
	}
}

// Connect returns a client of the test's own, which reconnects.
func (s *Server) Connect(options ...nats.Option) jetstream.JetStream {
	options = append(options, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond), nats.ReconnectJitter(0, 0), nats.Timeout(time.Minute))
	conn, err := nats.Connect(s.Addr, append(options, s.client...)...)
	testkit.Must(s.t, err)
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testkit.Must(s.t, err)
	return js
}
