package intake

import (
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/socket"
)

// The rest of a request that was not waited for is read and dropped, until it pauses for lingerPause,
// and for at most lingerTime.
const (
	lingerPause = 2 * time.Second
	lingerTime  = 30 * time.Second
)

// net/http sends these by itself, each in one write.
const (
	goAhead = "HTTP/1.1 100 Continue\r\n\r\n"
	bare431 = "HTTP/1.1 431 Request Header Fields Too Large\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n\r\n" +
		"431 Request Header Fields Too Large"
)

// conn is what net/http reads and writes. The limits on pace are kept here, and not around a handler,
// because net/http itself reads the bodies that handlers leave.
type conn struct {
	// Conn is the socket, or TLS on it.
	net.Conn
	socket  *socket.Served
	config  *Config
	release func()

	// state is an http.ConnState. The rest is of the current request.
	state atomic.Int32
	// heard is set once it has begun to arrive.
	heard atomic.Bool
	// handling is set while the handler of one with a body runs.
	handling atomic.Bool
	// streaming is set if the handler sees to the body's pace.
	streaming atomic.Bool
	// lifted is set from the lifting of the read deadline until the next read.
	lifted       atomic.Bool
	mayBeSending atomic.Bool

	// behind is how much of ClientTimeout the body has used up. Only the reader has it, and starving.
	behind   time.Duration
	starving *time.Timer

	// answering orders a refusal and the beginning of a reply: whichever is first is the answer.
	answering sync.Mutex
	replied   atomic.Bool
	refused   atomic.Pointer[refusal]
}

func (c *conn) enter(state http.ConnState) {
	c.state.Store(int32(state))
	switch state {
	case http.StateActive:
		c.lifted.Store(false)
	case http.StateIdle: // The server has read the body to its end.
		c.behind = 0
		for _, flag := range [...]*atomic.Bool{&c.heard, &c.streaming, &c.mayBeSending, &c.replied} {
			flag.Store(false)
		}
	}
}

func (c *conn) SetReadDeadline(t time.Time) error {
	if t.IsZero() {
		c.lifted.Store(true)
	}
	return c.Conn.SetReadDeadline(t)
}

func (c *conn) Read(p []byte) (int, error) {
	if refused := c.refused.Load(); refused != nil {
		return 0, refused
	}
	switch http.ConnState(c.state.Load()) {
	case http.StateNew, http.StateIdle:
		return c.readHead(p)
	case http.StateActive:
		// Once it has the whole request, net/http lifts the deadline and asks for one byte, to see the caller leave.
		if watching := c.lifted.Swap(false) && len(p) == 1; !watching {
			return c.readBody(p)
		}
	}
	return c.Conn.Read(p)
}

func (c *conn) readHead(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(true)
	} else if errors.Is(err, os.ErrDeadlineExceeded) && c.heard.Load() {
		c.refuse(c.config.headTooSlow())
	}
	return n, err
}

// readBody counts only the time that it waits, so a caller is not blamed for a slow handler.
func (c *conn) readBody(p []byte) (int, error) {
	if c.isStream() {
		return c.Conn.Read(p)
	}
	began := time.Now()
	if left := c.config.ClientTimeout - c.behind; c.starving == nil {
		c.starving = time.AfterFunc(left, c.starve)
	} else {
		c.starving.Reset(left)
	}
	n, err := c.Conn.Read(p)
	c.starving.Stop()
	if refused := c.refused.Load(); refused != nil {
		return 0, refused
	}
	if !c.isStream() {
		c.behind = max(0, c.behind+time.Since(began)-time.Duration(n)*time.Second/leastRate)
	}
	return n, err
}

// isStream also holds for a handler that has begun its reply and reads on.
func (c *conn) isStream() bool { return c.handling.Load() && (c.streaming.Load() || c.replied.Load()) }

func (c *conn) starve() {
	if !c.isStream() {
		c.refuse(c.config.bodyTooSlow())
	}
}

func (c *conn) Write(p []byte) (int, error) {
	if !c.replied.Load() {
		if string(p) == bare431 {
			c.refuse(c.config.headTooLarge())
		}
		c.answering.Lock()
		defer c.answering.Unlock()
		c.replied.Store(string(p) != goAhead)
	}
	if refused := c.refused.Load(); refused != nil {
		return 0, refused
	}
	return c.Conn.Write(p)
}

// refuse ends the conversation, with the refusal unless a reply has begun.
func (c *conn) refuse(r *refusal) {
	c.answering.Lock()
	defer c.answering.Unlock()
	if !c.refused.CompareAndSwap(nil, r) {
		return
	}
	if !c.replied.Load() {
		_, _ = c.Conn.Write(c.config.reply(r)) // A caller that has left cannot be told.
	}
	c.mayBeSending.Store(true)
	_ = c.socket.CloseWrite()
	_ = c.socket.SetReadDeadline(time.Now())
}

// CloseWrite is for net/http, which calls it before it closes on a caller that may be sending.
func (c *conn) CloseWrite() error {
	return c.Conn.(interface{ CloseWrite() error }).CloseWrite()
}

// Close waits for a caller that may be sending to hang up: closing a socket with unread data resets it,
// and the caller would see only that, and no reply. A second Close ends the wait.
func (c *conn) Close() error {
	defer c.release()
	if c.mayBeSending.Swap(false) && c.config.Patience.Err() == nil {
		_, _ = c.CloseWrite(), c.socket.CloseWrite() // If these fail, so does the first read.
		defer time.AfterFunc(lingerTime, func() { _ = c.socket.Close() }).Stop()
		for dropped := make([]byte, 16<<10); c.socket.SetReadDeadline(time.Now().Add(lingerPause)) == nil; {
			if _, err := c.socket.Read(dropped); err != nil {
				break
			}
		}
	}
	return c.Conn.Close()
}
