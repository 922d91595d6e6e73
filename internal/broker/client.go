// Package broker is the roles' connection to NATS JetStream, which holds topics, queued calls and
// dead letters. The server is the storage role's, or one of the user's own.
package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/httpapi"
)

const (
	// patience is how long a caller waits for a broker that may be restarting, and for each answer.
	patience = 5 * time.Second
	// dialTimeout is short, since the pod that is dialled may just have gone, and claims are running out.
	dialTimeout   = 2 * time.Second
	reconnectWait = 200 * time.Millisecond
	// A server that vanishes is given up after three of these.
	pingInterval = 5 * time.Second
)

// Address says how to reach a server.
type Address struct {
	// Name is what messages call it. It holds no credential.
	Name    string
	URL     string
	Options []nats.Option
	builtIn bool
}

// Through is the address of a built-in broker that dial reaches.
func Through(name string, dial func(context.Context) (net.Conn, error)) Address {
	return Address{Name: name, builtIn: true, URL: "nats://built-in", Options: []nats.Option{nats.SetCustomDialer(dialer(dial)), nats.SkipHostLookup()}}
}

type dialer func(context.Context) (net.Conn, error)

func (d dialer) Dial(_, _ string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	return d(ctx)
}

// Client connects when it is first used, and again whenever the connection is lost.
type Client struct {
	address Address
	begin   sync.Once
	streams sync.Map // The names of those that are known to be as they should.

	mu        sync.Mutex
	js        jetstream.JetStream // Nil until the first attempt to connect has ended.
	fault     error
	ailment   string
	closed    bool
	listeners map[*listener]bool
	// changed is closed and replaced when the connection may have come up.
	changed chan struct{}
}

// New returns a client. With the zero address, it knows of no broker, and says so.
func New(address Address) *Client {
	c := &Client{address: address, listeners: map[*listener]bool{}, changed: make(chan struct{})}
	if address.builtIn {
		c.listeners[&listener{subject: AilmentSubject, handle: c.noteAilment}] = true
	}
	return c
}

func (c *Client) String() string { return c.address.Name }

// Absent reports whether the client has no address, so that trying again cannot help.
func (c *Client) Absent() bool { return c.address.URL == "" }

// JetStream waits a few seconds for a connection. Its errors are of the kind ServiceUnavailable.
func (c *Client) JetStream(ctx context.Context) (jetstream.JetStream, error) {
	if c.Absent() {
		return nil, httpapi.Unavailablef("topics and queued calls need a message broker; start this role with --storage, --storage-url or --nats-url")
	}
	c.start()
	for deadline := time.Now().Add(patience); ; {
		c.mu.Lock()
		js, changed := c.js, c.changed
		c.mu.Unlock()
		if js != nil && js.Conn().IsConnected() {
			return js, nil
		}
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
			return nil, c.unreachable(js)
		case <-ctx.Done():
			return nil, c.unreachable(js)
		}
	}
}

func (c *Client) start() {
	if !c.Absent() {
		c.begin.Do(func() { go c.connect() })
	}
}

func (c *Client) unreachable(js jetstream.JetStream) error {
	c.mu.Lock()
	cause := c.fault
	c.mu.Unlock()
	if cause == nil && js != nil {
		cause = js.Conn().LastError()
	}
	if cause == nil {
		cause = errors.New("it does not answer")
	}
	return httpapi.Unavailablef("cannot reach %s: %v%s", c, cause, seeCheck)
}

func (c *Client) connect() {
	c.mu.Lock()
	closed := c.closed
	c.mu.Unlock()
	if closed {
		return
	}
	up := func(*nats.Conn) { c.note(nil) }
	down := func(_ *nats.Conn, err error) { c.note(err) }
	conn, err := nats.Connect(c.address.URL, append([]nats.Option{
		nats.Name("fission-bundle"), nats.PingInterval(pingInterval),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(reconnectWait),
		nats.ReconnectBufSize(-1), // Else what a caller was told had failed could be sent later.
		nats.ClosedHandler(func(*nats.Conn) { time.AfterFunc(reconnectWait, c.connect) }), // It gives up after an error that it does not know.
		nats.ConnectHandler(up), nats.ReconnectHandler(up), nats.ReconnectErrHandler(down), nats.DisconnectErrHandler(down),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { down(conn, err) }), // The default prints.
	}, c.address.Options...)...)
	if err != nil {
		c.note(fmt.Errorf("its settings are wrong: %w", err))
		return
	}
	js, _ := jetstream.New(conn, jetstream.WithDefaultTimeout(patience)) // Only a bad option fails.
	c.mu.Lock()
	if c.js = js; c.closed {
		defer conn.Close()
	}
	for l := range c.listeners {
		l.attach(conn)
	}
	c.mu.Unlock()
	c.note(nil)
}

func (c *Client) note(fault error) {
	c.streams.Clear() // The next server may be an empty one.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault, c.ailment = fault, ""
	close(c.changed)
	c.changed = make(chan struct{})
}

// Close sends what is buffered, and ends the connection.
func (c *Client) Close() {
	c.mu.Lock()
	js := c.js
	c.closed = true
	c.mu.Unlock()
	if js != nil {
		_ = js.Conn().FlushTimeout(time.Second) // A lost acknowledgement only brings its message back.
		js.Conn().Close()
	}
}
