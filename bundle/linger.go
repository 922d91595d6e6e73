package bundle

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/socket"
)

// The rest of a body that was not waited for is read and dropped, until it pauses for lingerPause,
// and for at most lingerTime.
const (
	lingerPause = 2 * time.Second
	lingerTime  = 30 * time.Second
)

type connKey struct{}

// serveLingering is server.Serve, but a reply that comes before the end of its request still arrives.
// Closing a socket with unread data resets it, and a caller that is still sending sees only that.
// No connection begins to linger once patience has ended.
func serveLingering(patience context.Context, server *http.Server, listener *net.TCPListener) error {
	handler := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return conn.(*lingeringConn).Context(context.WithValue(ctx, connKey{}, conn))
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		if r.ContentLength != 0 {
			r.Context().Value(connKey{}).(*lingeringConn).mayBeSending.Store(true)
		}
	})
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle { // The server has read the body to its end.
			conn.(*lingeringConn).mayBeSending.Store(false)
		}
	}
	return server.Serve(lingeringListener{listener, patience})
}

type lingeringListener struct {
	*net.TCPListener
	patience context.Context
}

func (l lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &lingeringConn{Served: socket.NewServed(conn), patience: l.patience}, nil
}

type lingeringConn struct {
	*socket.Served
	patience     context.Context
	mayBeSending atomic.Bool
}

// Close waits for a caller that may be sending to hang up. A second Close ends that wait.
func (c *lingeringConn) Close() error {
	if c.mayBeSending.Swap(false) && c.patience.Err() == nil && c.CloseWrite() == nil {
		defer time.AfterFunc(lingerTime, func() { _ = c.Served.Close() }).Stop()
		for dropped := make([]byte, 16<<10); c.SetReadDeadline(time.Now().Add(lingerPause)) == nil; {
			if _, err := c.Read(dropped); err != nil {
				break
			}
		}
	}
	return c.Served.Close()
}
