// Package brokertest gives tests a real broker.
package brokertest

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/embedded"
)

// Broker is an embedded server and a client of it. Both end with the test.
type Broker struct {
	*broker.Client
	t      testing.TB
	dir    string
	server atomic.Pointer[embedded.Server]
	// Stop shuts the server down, until Start is called.
	Stop func()
}

// New returns a broker that is running.
func New(t testing.TB) *Broker { return In(t, t.TempDir()) }

// In is New with a directory of the caller's choice.
func In(t testing.TB, dir string) *Broker {
	b := &Broker{t: t, dir: dir}
	b.Client = broker.New(broker.Through("the test's broker", func(ctx context.Context) (net.Conn, error) { return b.server.Load().Dial(ctx) }))
	b.Start()
	t.Cleanup(func() {
		b.Close()
		b.Stop()
	})
	return b
}

// Start runs the server again, on what it had stored.
func (b *Broker) Start() {
	server := embedded.New(b.dir, slog.New(slog.DiscardHandler))
	b.server.Store(server)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := server.Run(ctx); err != nil {
			b.t.Error(err)
		}
	}()
	b.Stop = func() {
		stop()
		<-ended
	}
}
