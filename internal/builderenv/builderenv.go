// Package builderenv is the server in a builder's image. It speaks Fission's builder protocol, and
// can also tell a build's log while it runs.
package builderenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/version"
)

// maxPlainLog is how much of a log's end is kept for a caller that takes it in one piece.
const maxPlainLog = 1 << 20

// ServeAsTold answers until ctx ends. Builds get the variables.
func ServeAsTold(ctx context.Context, environ []string, stderr io.Writer) error {
	server := &http.Server{
		Addr: ":" + strconv.Itoa(Port), Handler: Handler(SharedDir, environ), ErrorLog: log.New(stderr, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx }, ReadHeaderTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // The process is ending.
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type server struct {
	dir     string
	environ []string
}

// Handler returns a builder that works in a shared directory.
func Handler(dir string, environ []string) http.Handler {
	s, mux := &server{dir, environ}, http.NewServeMux()
	mux.HandleFunc("POST /{$}", fromOwnPod(s.build))
	mux.HandleFunc("DELETE "+CleanPath, fromOwnPod(s.clean))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) {
		_ = httpapi.WriteJSON(w, http.StatusOK, map[string]string{"Version": version.String()}) // Text always encodes.
	})
	return mux
}

// fromOwnPod keeps others from running commands, where no network policy does.
func fromOwnPod(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if caller, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !caller.Addr().IsLoopback() {
			http.Error(w, "only the fetcher beside a builder may call it", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

// IsName reports whether text names an entry of the shared directory, and leads nowhere else.
func IsName(text string) bool {
	return filepath.IsLocal(text) && filepath.Base(text) == text && text != "."
}

func (s *server) build(w http.ResponseWriter, r *http.Request) {
	answer := func(status int, reply Reply) { _ = httpapi.WriteJSON(w, status, reply) } // Text always encodes.
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))                                // A part does not decode.
	j, err := s.prepare(body)
	if err != nil {
		answer(http.StatusBadRequest, Reply{Logs: err.Error()})
		return
	}
	if r.Header.Get("Accept") == LiveType {
		w.Header().Set("Content-Type", LiveType)
		last := Line{Artifact: j.artifact}
		if err := j.run(r.Context(), liveLog{w}); err != nil {
			last.Error = err.Error()
		}
		_ = json.NewEncoder(w).Encode(last) // A caller that has left cannot be told.
		return
	}
	var output plainLog
	status := http.StatusOK
	if err := j.run(r.Context(), &output); err != nil {
		status = http.StatusInternalServerError
		fmt.Fprintln(&output, err)
	}
	answer(status, Reply{Artifact: j.artifact, Logs: string(output)})
}

func (s *server) clean(w http.ResponseWriter, r *http.Request) {
	if name := r.URL.Query().Get("name"); !IsName(name) {
		http.Error(w, "name must be that of a file in the shared directory", http.StatusBadRequest)
	} else if err := os.RemoveAll(filepath.Join(s.dir, name)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

type liveLog struct{ w http.ResponseWriter }

func (l liveLog) Write(p []byte) (int, error) {
	return len(p), errors.Join(json.NewEncoder(l.w).Encode(Line{Log: p}), http.NewResponseController(l.w).Flush())
}

type plainLog []byte

func (l *plainLog) Write(p []byte) (int, error) {
	*l = append(*l, p...)
	*l = (*l)[max(len(*l)-maxPlainLog, 0):]
	return len(p), nil
}
