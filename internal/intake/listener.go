package intake

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/socket"
)

// maxTurningAway bounds the surplus connections that are being told so. Any more are closed at once.
const maxTurningAway = 256

type listener struct {
	net.Listener
	config            Config
	open, turningAway atomic.Int64
	warned            time.Time
}

func newListener(bound net.Listener, config Config) *listener {
	if config.TLS != nil {
		config.TLS = config.TLS.Clone()
		config.TLS.NextProtos = []string{"http/1.1"}
	}
	return &listener{Listener: bound, config: config}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		raw := accepted.(socket.Duplex)
		if l.open.Load() < int64(l.config.MaxConnections) {
			return l.admit(raw), nil
		}
		if time.Since(l.warned) > time.Minute {
			l.warned = time.Now()
			l.config.Log.Warn("refusing connections beyond the limit of --max-connections", "limit", l.config.MaxConnections)
		}
		if l.turningAway.Load() >= maxTurningAway {
			_ = raw.Close()
			continue
		}
		l.turningAway.Add(1)
		go l.turnAway(raw)
	}
}

func (l *listener) admit(raw socket.Duplex) net.Conn {
	l.open.Add(1)
	served := socket.NewServed(raw)
	served.OnStall(l.config.ClientTimeout, func() {
		l.config.Log.Warn("cutting off a caller that left its reply unread for the limit of --client-timeout",
			"caller", raw.RemoteAddr().String(), "limit", l.config.ClientTimeout)
		if tcp, is := raw.(*net.TCPConn); is {
			_ = tcp.SetLinger(0) // Or the kernel would go on keeping what is unread.
		}
		_ = served.Close()
	})
	c := &conn{Conn: served, socket: served, config: &l.config, release: sync.OnceFunc(func() { l.open.Add(-1) })}
	if l.config.TLS == nil {
		return c
	}
	secured := tls.Server(served, l.config.TLS)
	c.Conn = secured
	return securedConn{c, secured}
}

// turnAway waits for a request to begin, since clients drop a reply that comes before.
func (l *listener) turnAway(raw socket.Duplex) {
	defer l.turningAway.Add(-1)
	var caller net.Conn = raw
	if l.config.TLS != nil {
		caller = tls.Server(raw, l.config.TLS)
	}
	defer caller.Close()
	_ = caller.SetDeadline(time.Now().Add(lingerPause)) // It fails only on a closed connection.
	if _, err := caller.Read(make([]byte, 1)); err == nil {
		_, _ = caller.Write(l.config.reply(l.config.tooManyConnections()))
		_ = raw.CloseWrite()
		_, _ = io.Copy(io.Discard, raw)
	}
}

// securedConn hides its TLS from net/http, so that conn sees the plain text.
type securedConn struct {
	*conn
	tls *tls.Conn
}

// ConnectionState makes the handshake: net/http calls it once, before it reads. A failure comes again with the first read.
func (c securedConn) ConnectionState() tls.ConnectionState {
	_ = c.socket.SetReadDeadline(time.Now().Add(c.config.ClientTimeout)) // It fails only on a closed connection.
	err := c.tls.Handshake()
	if plain, found := errors.AsType[tls.RecordHeaderError](err); found && plain.Conn != nil {
		_, _ = c.socket.Write(c.config.reply(c.config.notTLS()))
		c.mayBeSending.Store(true)
	} else if err != nil {
		c.config.Log.Debug("a TLS handshake failed", "caller", c.RemoteAddr().String(), "error", err)
	}
	return c.tls.ConnectionState()
}

func connOf(accepted net.Conn) *conn {
	if secured, is := accepted.(securedConn); is {
		return secured.conn
	}
	return accepted.(*conn)
}
