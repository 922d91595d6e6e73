package bundle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"syscall"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/httpapi"
)

// listener is a bound address. Its handler knows its routes, which a test compares with those that are listed.
type listener struct {
	url     string
	handler http.Handler
}

// listen binds the address of the flag --NAME-addr, and adds the stage that serves it. It returns
// the URL at which this machine reaches it. The listener closes with its stage, or before, with early.
func (b *bundle) listen(name, address string, handler http.Handler, early <-chan struct{}) (string, error) {
	socket, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return "", fmt.Errorf("%s: address already in use: %s; stop what listens there, or choose another with --%s-addr", name, address, name)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w; --%s-addr takes HOST:PORT", name, err, name)
	}
	b.atExit(func() { socket.Close() })
	b.addInstant(name+" listener", func(ctx context.Context) error {
		return b.serve(ctx, name, socket.(*net.TCPListener), handler, early)
	})

	bound := socket.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	url := "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	b.listeners[name] = listener{url, handler}
	return url, nil
}

// wireInternalListener adds the listener for probes and for calls between roles.
func (b *bundle) wireInternalListener(context.Context) (err error) {
	mux := chi.NewRouter()
	mux.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Get("/readyz", httpapi.Handle(b.Log, func(w http.ResponseWriter, _ *http.Request) error {
		if !closed(b.serving) || closed(b.leaving) {
			return httpapi.Unavailablef("starting or stopping")
		}
		fmt.Fprintln(w, "ok")
		return nil
	}))
	b.open, b.internal = mux, mux.With(httpapi.RequireToken(b.Log, b.roleToken, b.adminToken))
	b.urls.internal, err = b.listen("internal", b.InternalAddr, mux, nil)
	return err
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// gate lets one handler be drained while its listener stays up.
type gate struct {
	next http.Handler
	log  *slog.Logger
	// passing is held for reading by each request, and for writing, for good, by drain.
	passing sync.RWMutex
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !g.passing.TryRLock() {
		httpapi.Handle(g.log, func(http.ResponseWriter, *http.Request) error {
			return httpapi.Unavailablef("the router is stopping")
		})(w, r)
		return
	}
	defer g.passing.RUnlock()
	g.next.ServeHTTP(w, r)
}

func (g *gate) drain(patience context.Context) {
	drained := make(chan struct{})
	go func() {
		g.passing.Lock()
		close(drained)
	}()
	select {
	case <-drained:
	case <-patience.Done():
	}
}
