// Package intake takes callers' connections for net/http, and holds each to the limits on size and
// pace. It refuses in words that name the limit, where net/http would hang up or wait for ever.
package intake

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	// maxHead bounds a request's line and headers. The router may triple it, for runtimes that take 1 MiB.
	maxHead = 128 << 10
	// leastRate is how many bytes of a body earn its sender another second.
	leastRate = 256
	// idleTimeout is longer than load balancers keep their connections.
	idleTimeout = 2 * time.Minute
)

// Config has the limits of one listener.
type Config struct {
	// ClientTimeout is how long a caller may take over its headers, keep its body waiting, or leave its reply unread.
	ClientTimeout  time.Duration
	MaxConnections int
	// MaxBody is zero where each handler has a limit of its own.
	MaxBody int64
	// ForFunctions words refusals as the router does its own.
	ForFunctions bool
	// TLS is nil for plain HTTP. Either way, the protocol is HTTP/1.1.
	TLS *tls.Config
	// Patience ends when no more connections should begin to linger.
	Patience context.Context
	Log      *slog.Logger
}

type connKey struct{}

// Serve is server.Serve within the limits, on TCP or a Unix socket.
// It sets the server's own limits, and its hooks for connections.
func Serve(server *http.Server, listener net.Listener, config Config) error {
	server.MaxHeaderBytes, server.ReadHeaderTimeout, server.IdleTimeout = maxHead, config.ClientTimeout, idleTimeout
	server.Handler = admitting(server.Handler)
	server.ConnContext = func(ctx context.Context, accepted net.Conn) context.Context {
		c := connOf(accepted)
		return c.socket.Context(context.WithValue(ctx, connKey{}, c))
	}
	server.ConnState = func(accepted net.Conn, state http.ConnState) { connOf(accepted).enter(state) }
	return server.Serve(newListener(listener, config))
}

// AllowPauses lets a request's body come at any pace while its handler runs, which must then bound it.
func AllowPauses(request context.Context) {
	if c, served := request.Value(connKey{}).(*conn); served {
		c.streaming.Store(true)
	}
}

func admitting(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			handler.ServeHTTP(w, r)
			return
		}
		c := r.Context().Value(connKey{}).(*conn)
		if limit := c.config.MaxBody; limit > 0 && r.ContentLength > limit {
			c.refuse(c.config.bodyTooLarge())
			return
		} else if limit > 0 && r.ContentLength < 0 {
			bounded := *r // net/http goes by the type of the body that it made. The copy misses undeclared trailers.
			bounded.Body = boundedBody{http.MaxBytesReader(nil, r.Body, limit), c}
			r = &bounded
		}
		c.handling.Store(true)
		defer func() {
			c.handling.Store(false)
			c.mayBeSending.Store(true)
		}()
		handler.ServeHTTP(w, r)
	})
}

// boundedBody is one whose length shows only as it is read.
type boundedBody struct {
	io.ReadCloser
	conn *conn
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		b.conn.refuse(b.conn.config.bodyTooLarge())
	}
	return n, err
}
