// Package binaryenv is the runtime of the binary environment: it runs a program
// for each request, with the body as its input and its output as the reply.
package binaryenv

import (
	"cmp"
	"context"
	"encoding/json"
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

// Config says where the runtime listens and what its programs inherit.
type Config struct {
	// Listener is closed when Serve returns.
	Listener net.Listener
	// CodePath is the code that a version 1 load request means. Empty means /userfunc/user.
	CodePath string
	// Env holds the NAME=value pairs that every program gets. With no PATH, they get a standard one.
	Env []string
	// Stderr takes the programs' standard error and the runtime's own complaints,
	// from several goroutines at once. Nil discards them.
	Stderr io.Writer
}

// Serve answers requests until ctx ends. It then kills the programs that are
// still running, waits for them, and returns nil.
func Serve(ctx context.Context, cfg Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if cfg.Stderr == nil {
		cfg.Stderr = io.Discard
	}
	rt := &server{cfg: cfg, log: log.New(cfg.Stderr, "", 0)}
	var connections sync.WaitGroup
	httpServer := &http.Server{
		Handler:                      rt,
		ErrorLog:                     rt.log,
		DisableGeneralOptionsHandler: true,
		BaseContext:                  func(net.Listener) context.Context { return ctx },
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
	if loaded := rt.loaded.Load(); loaded != nil {
		loaded.discard()
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("binary runtime: %w", err)
}

// server takes control requests until a program is loaded, and gives it every request after.
type server struct {
	cfg    Config
	log    *log.Logger
	loaded atomic.Pointer[program]
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if loaded := s.loaded.Load(); loaded != nil {
		s.invoke(loaded, w, r)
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
		s.load(w, cmp.Or(s.cfg.CodePath, defaultCodePath), "")
	case "POST /v2/specialize":
		var request struct {
			FilePath     string `json:"filepath"`
			FunctionName string `json:"functionName"`
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, "bad load request: "+err.Error(), http.StatusBadRequest)
		} else if request.FilePath == "" {
			http.Error(w, "bad load request: filepath is missing", http.StatusBadRequest)
		} else {
			s.load(w, request.FilePath, request.FunctionName)
		}
	default:
		http.Error(w, "no function is loaded yet: send POST /v2/specialize first", http.StatusServiceUnavailable)
	}
}

func (s *server) load(w http.ResponseWriter, codePath, entryPoint string) {
	found, err := loadProgram(codePath, entryPoint)
	if err != nil {
		s.log.Print(err)
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if !s.loaded.CompareAndSwap(nil, found) {
		found.discard()
		http.Error(w, "a function is loaded already", http.StatusConflict)
	}
}
