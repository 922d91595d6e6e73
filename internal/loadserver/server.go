// Package loadserver is Fission's load protocol for the runtimes that are written in Go: it takes
// control requests until a function is loaded, and gives the function every request after.
package loadserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
)

const defaultCodePath = "/userfunc/user"

// Config says where a runtime listens and what its function inherits.
type Config struct {
	// Listener is closed when Serve returns.
	Listener net.Listener
	// CodePath is the code that a version 1 load request means. Empty means /userfunc/user.
	CodePath string
	// Env holds the NAME=value pairs that the function gets, beside its own.
	Env []string
	// Stderr takes the function's standard error and the runtime's own complaints,
	// from several goroutines at once. Nil discards them.
	Stderr io.Writer
}

// Function is loaded code. It is closed once its last request has ended.
type Function interface {
	http.Handler
	io.Closer
}

// Loader loads a function. Its error is the answer to the load request, so it should name the remedy.
type Loader func(Request) (Function, error)

// Serve answers requests until ctx ends. It then cancels those in progress, waits for them, and returns nil.
func Serve(ctx context.Context, cfg Config, load Loader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if cfg.Stderr == nil {
		cfg.Stderr = io.Discard
	}
	s := &server{cfg: cfg, loader: load, log: log.New(cfg.Stderr, "", 0)}
	var connections sync.WaitGroup
	httpServer := &http.Server{
		Handler:                      s,
		ErrorLog:                     s.log,
		DisableGeneralOptionsHandler: true,
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed:
				connections.Done()
			}
		},
	}
	context.AfterFunc(ctx, func() { _ = httpServer.Close() })

	err := httpServer.Serve(cfg.Listener)
	cancel()
	connections.Wait()
	if loaded := s.loaded.Load(); loaded != nil {
		_ = (*loaded).Close() // At worst, a temporary file stays.
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("the runtime cannot serve: %w", err)
}

type connKey struct{}

type server struct {
	cfg    Config
	loader Loader
	log    *log.Logger
	// loading is taken for a load, and given back only if that fails.
	loading sync.Mutex
	loaded  atomic.Pointer[Function]
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if loaded := s.loaded.Load(); loaded != nil {
		(*loaded).ServeHTTP(w, r)
		return
	}
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && !peer.Addr().IsLoopback() && r.Method == http.MethodPost {
		http.Error(w, "only the fetcher, on loopback, may load a function", http.StatusForbidden)
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /healthz":
		w.WriteHeader(http.StatusOK)
	case "POST /specialize":
		s.load(w, r, Request{CodePath: cmp.Or(s.cfg.CodePath, defaultCodePath)})
	case "POST /v2/specialize":
		request, err := readRequest(r.Body)
		if err != nil {
			http.Error(w, "bad load request: "+err.Error(), http.StatusBadRequest)
			return
		}
		s.load(w, r, request)
	default:
		http.Error(w, "no function is loaded yet: send POST /v2/specialize first", http.StatusServiceUnavailable)
	}
}

func (s *server) load(w http.ResponseWriter, r *http.Request, request Request) {
	if !s.loading.TryLock() {
		http.Error(w, "a function is being loaded already", http.StatusConflict)
		return
	}
	request.Conn, _ = r.Context().Value(connKey{}).(net.Conn)
	request.Log = s.log
	function, err := s.loader(request)
	if err != nil {
		s.loading.Unlock()
		s.log.Print(err)
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.loaded.Store(&function)
}
