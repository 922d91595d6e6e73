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

// listener is something to serve at the address of the flag --NAME-addr.
type listener struct {
	name, address string
	handler       http.Handler
	// certificate is nil for plain HTTP.
	certificate *certificate
	// early, unless it is nil, closes the listener before its stage does.
	early <-chan struct{}
	// url is where this machine reaches it, once it is bound.
	url string
}

// listen binds a listener, adds the stage that serves it, and returns its URL.
func (b *bundle) listen(l listener) (string, error) {
	socket, err := net.Listen("tcp", l.address)
	if err != nil {
		return "", l.explainBinding(err)
	}
	b.atExit(func() { socket.Close() })
	b.addInstant(l.name+" listener", func(ctx context.Context) error {
		return b.serve(ctx, l, socket.(*net.TCPListener))
	})

	bound := socket.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "http://"
	if l.certificate != nil {
		scheme = "https://"
	}
	l.url = scheme + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	b.listeners[l.name] = l
	return l.url, nil
}

// explainBinding gives the remedy for an address that cannot be bound.
func (l listener) explainBinding(err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%s: address already in use: %s; stop what listens there, or choose another with --%[1]s-addr", l.name, l.address)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%s: %w; ports below 1024 need privileges, so choose a higher one with --%[1]s-addr, and put a proxy in front", l.name, err)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%s: %w; give --%[1]s-addr one of this machine's own addresses, or :PORT for all of them", l.name, err)
	}
	return fmt.Errorf("%s: %w; --%[1]s-addr takes HOST:PORT", l.name, err)
}

// wireInternalListener adds the listener for probes and for calls between roles.
func (b *bundle) wireInternalListener(context.Context) (err error) {
	mux := chi.NewRouter()
	httpapi.MountProbes(mux, httpapi.Handle(b.Log, func(w http.ResponseWriter, _ *http.Request) error {
		if !closed(b.serving) || closed(b.leaving) {
			return httpapi.Unavailablef("starting or stopping")
		}
		fmt.Fprintln(w, "ok")
		return nil
	}))
	b.open, b.internal = mux, mux.With(httpapi.RequireToken(b.Log, b.roleToken, b.adminToken))
	b.urls.internal, err = b.listen(listener{name: "internal", address: b.InternalAddr, handler: mux})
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
