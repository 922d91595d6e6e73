package fetcher

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/store"
)

// dialInterval spaces the attempts to reach a runtime that is starting.
const dialInterval = 20 * time.Millisecond

// server is the fetcher of a pod.
type server struct {
	sidecar.Settings
	log      *slog.Logger
	released chan struct{}
	release  func()

	// building is held for the length of a build, which has the shared directory to itself.
	building sync.Mutex

	mu    sync.Mutex
	state sidecar.State
}

// Sidecar returns the handler of a fetcher that runs beside its runtime or its builder, in a pod.
func Sidecar(settings sidecar.Settings, log *slog.Logger) http.Handler {
	s := &server{Settings: settings, log: log, released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	s.state.PrintsNameplate = settings.Output != nil
	s.print(settings.Nameplate)
	mux := chi.NewRouter()
	mux.Get(sidecar.StatePath, s.guard(s.tellState))
	mux.Get(sidecar.ListeningPath, s.guard(s.awaitListening))
	if settings.Builds {
		mux.Post(sidecar.BuildPath, s.guard(s.build))
	} else {
		mux.Post(sidecar.SpecializePath, s.guard(s.specializeOnce))
	}
	mux.Post(sidecar.ReleasePath, s.guard(func(http.ResponseWriter, *http.Request) error {
		s.release()
		return nil
	}))
	mux.Get(sidecar.DrainedPath, func(_ http.ResponseWriter, r *http.Request) { s.awaitDrained(r.Context()) })
	mux.Get(sidecar.IdentityPath, settings.ServeIdentity)
	// Fission's runtimes report their WebSockets here. The router already counts those as in use.
	mux.Get("/wsevent/*", func(http.ResponseWriter, *http.Request) {})
	return mux
}

// print tells the node's logger whose lines the runtime prints.
func (s *server) print(plate sidecar.Nameplate) {
	if s.Output == nil || plate.UID == "" {
		return
	}
	if _, err := s.Output.Write(plate.Line()); err != nil {
		s.log.Warn("cannot tell the logger which function this pod runs", "error", err)
	}
}

func (s *server) guard(handler httpapi.Func) http.HandlerFunc {
	return httpapi.Handle(s.log, func(w http.ResponseWriter, r *http.Request) error {
		// The time that comparing digests takes tells nothing of the token.
		if sidecar.Digest(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) != s.TokenDigest {
			return store.Errorf(http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "only the manager that made a pod may call its fetcher")
		}
		return handler(w, r)
	})
}

func (s *server) tellState(w http.ResponseWriter, r *http.Request) error {
	s.mu.Lock()
	state := s.state
	s.mu.Unlock()
	state.Listening = s.listening(r.Context())
	return httpapi.WriteJSON(w, http.StatusOK, state)
}

func (s *server) dialRuntime(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(s.RuntimePort)))
}

// listening sends no request, since a runtime need have no route for health.
func (s *server) listening(ctx context.Context) bool {
	conn, err := s.dialRuntime(ctx)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (s *server) awaitListening(_ http.ResponseWriter, r *http.Request) error {
	for !s.listening(r.Context()) {
		select {
		case <-time.After(dialInterval):
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
	return nil
}

func (s *server) specializeOnce(w http.ResponseWriter, r *http.Request) error {
	var request sidecar.Assignment
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Load.FunctionMetadata == nil {
		return store.BadRequestf("the body must be a specialization, in JSON")
	}
	s.mu.Lock()
	used := s.state.Used
	s.state.Used = true
	s.mu.Unlock()
	if used {
		return store.Errorf(http.StatusConflict, metav1.StatusReasonConflict, "%v", errUsed)
	}
	if s.Nameplate.UID == "" {
		request.Nameplate.Since = time.Now().UTC()
		s.print(request.Nameplate)
	}
	var outcome sidecar.Outcome
	request.OnLoad = func(took time.Duration) { outcome.LoadTime = took }
	if err := s.specialize(r.Context(), request.Specialization); err != nil {
		outcome.Error, outcome.AlreadyDead, outcome.NoAnswer = err.Error(), errors.Is(err, runner.ErrAlreadyDead), errors.Is(err, runner.ErrNoAnswer)
	} else {
		s.mu.Lock()
		s.state.Holds = request.Content()
		s.mu.Unlock()
	}
	return httpapi.WriteJSON(w, http.StatusOK, outcome)
}

func (s *server) specialize(ctx context.Context, request runner.Specialization) error {
	if s.CodeRoot == "" {
		return nil
	}
	// A connection made in advance would be closed as idle by most runtimes.
	conn, err := s.dialRuntime(ctx)
	if err != nil {
		return runner.ErrAlreadyDead
	}
	return New(runner.Site{Root: filepath.Dir(s.CodeRoot), RuntimeRoot: filepath.Dir(s.CodeRoot), Runtime: conn}).Specialize(ctx, request)
}
