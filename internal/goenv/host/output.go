//go:build go1.21

package host

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

// calls knows which request each of the server's goroutines is handling. Nothing else would be
// truthful: a goroutine that a handler starts may serve others, and os.Stdout cannot be watched.
type calls struct {
	mu sync.Mutex
	// requestIDs is by the goroutine's number.
	requestIDs map[string]string
}

type goroutineKey struct{}

// follow has a server report its calls, and the log package, with slog's default, mark its lines.
func (c *calls) follow(server *http.Server) {
	c.requestIDs = map[string]string{}
	if to := log.Writer(); to == os.Stderr || to == os.Stdout {
		log.SetOutput(c.marking(to))
	}
	// The number is slow to find, and a connection has one goroutine for all its requests.
	server.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, goroutineKey{}, sync.OnceValue(goroutine))
	}
	handler := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := r.Context().Value(goroutineKey{}).(func() string)()
		c.set(number, r.Header.Get("X-Fission-Request-Id"))
		defer c.set(number, "")
		handler.ServeHTTP(w, r)
	})
}

func (c *calls) set(goroutine, requestID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if requestID == "" {
		delete(c.requestIDs, goroutine)
	} else {
		c.requestIDs[goroutine] = requestID
	}
}

// current is the id of the request that this goroutine is handling, if a marker can carry it.
func (c *calls) current() string {
	number := goroutine()
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.requestIDs[number]
	if len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return ""
	}
	return id
}

// goroutine returns the number with which this goroutine's stack trace begins.
func goroutine() string {
	var trace [32]byte
	number, _, _ := strings.Cut(strings.TrimPrefix(string(trace[:runtime.Stack(trace[:], false)]), "goroutine "), " ")
	return number
}

// marking returns a writer that tells the log which call each write of whole lines is for.
func (c *calls) marking(to io.Writer) io.Writer { return markingWriter{c, to} }

type markingWriter struct {
	calls *calls
	to    io.Writer
}

func (w markingWriter) Write(text []byte) (int, error) {
	id := w.calls.current()
	if id == "" || !bytes.HasSuffix(text, []byte("\n")) {
		return w.to.Write(text)
	}
	if _, err := fmt.Fprintf(w.to, "\x1efission1 %d %d %s\n%s", time.Now().UnixMicro(), bytes.Count(text, []byte("\n")), id, text); err != nil {
		return 0, err
	}
	return len(text), nil
}
