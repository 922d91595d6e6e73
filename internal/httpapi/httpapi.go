// Package httpapi holds what the token-protected listeners share: handlers that return errors, the
// one place where an error becomes a reply, JSON bodies, and the token check.
package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

// Func is a handler that returns an error in place of a reply.
type Func func(http.ResponseWriter, *http.Request) error

// Handle adapts a Func. An apimachinery error keeps its status; any other is a 500, and is logged.
// The reply is one line of plain text, as Fission's clients expect.
func Handle(log *slog.Logger, handler Func) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := handler(w, r)
		if err == nil {
			return
		}
		status := metav1.Status{Code: http.StatusInternalServerError, Reason: metav1.StatusReasonInternalError}
		if known, ok := errors.AsType[*apierrors.StatusError](err); ok {
			status = known.ErrStatus
		} else if r.Context().Err() == nil {
			log.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", err)
		}
		w.Header().Set(wire.HeaderReason, string(status.Reason))
		line := fmt.Sprintf("%.4000s", err.Error()) // It may quote the request, at any length.
		http.Error(w, strings.NewReplacer("\r", " ", "\n", " ").Replace(line), int(status.Code))
	}
}

// Unavailablef is the error for a part of the platform that is missing or away.
func Unavailablef(format string, args ...any) error {
	return store.Errorf(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, format, args...)
}

// NotFoundf is the error for a path that leads nowhere.
func NotFoundf(format string, args ...any) error {
	return store.Errorf(http.StatusNotFound, metav1.StatusReasonNotFound, format, args...)
}

// TooManyf is the error for a queue or a quota that has no room.
func TooManyf(format string, args ...any) error {
	return store.Errorf(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, format, args...)
}

// MountProbes adds /healthz and /readyz. Uptime monitors ask with HEAD.
func MountProbes(mux chi.Router, ready http.HandlerFunc) {
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		mux.MethodFunc(method, "/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
		mux.MethodFunc(method, "/readyz", ready)
	}
}

// PathParam returns a parameter of a chi route, unescaped.
func PathParam(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" { // Then chi has matched that.
		value, _ = url.PathUnescape(value) // The server has checked it.
	}
	return value
}

// WriteJSON sends a reply. It fails only before anything is sent.
func WriteJSON(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // A client that has left cannot be told.
	return nil
}

// RequireToken returns middleware that lets through only bearers of a token of one of the rings.
func RequireToken(log *slog.Logger, rings ...*tokens.Ring) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return Handle(log, func(w http.ResponseWriter, r *http.Request) error {
			given := Bearer(r)
			for _, ring := range rings {
				if ring.Accepts(given) {
					next.ServeHTTP(w, r)
					return nil
				}
			}
			return Unauthorizedf(w,
				`the token is missing or wrong; send "Authorization: Bearer TOKEN", with the token in the data directory's connection.json, or on Kubernetes in the Secret fission-credentials`)
		})
	}
}

// Bearer returns the request's bearer credential, if it has one.
func Bearer(r *http.Request) string {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return given
	}
	return ""
}

// Unauthorizedf is the error for a credential that is missing or wrong. It adds the challenge to the reply.
func Unauthorizedf(w http.ResponseWriter, format string, args ...any) error {
	w.Header().Set("WWW-Authenticate", "Bearer")
	return store.Errorf(http.StatusUnauthorized, metav1.StatusReasonUnauthorized, format, args...)
}
