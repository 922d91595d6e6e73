package app

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// The tests here need a server to fail on cue. The scripts in test/e2e use a real one.

type endpoints map[string]http.HandlerFunc

func (e endpoints) serve(t *testing.T) (flag string) {
	mux := http.NewServeMux()
	for pattern, handler := range e {
		mux.Handle(pattern, handler)
	}
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return " --server " + site.URL
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func refuse(code int, reason metav1.StatusReason, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(wire.HeaderReason, string(reason))
		http.Error(w, message, code)
	}
}

func TestAChangeThatIsNotLiveFailsAndIsKept(t *testing.T) {
	server := endpoints{
		"POST /v2/environments":       answer(`{"metadata": {"name": "e"}}`),
		"GET /v2/environments/e/live": refuse(http.StatusGatewayTimeout, metav1.StatusReasonTimeout, "no pool manager"),
		"DELETE /":                    func(http.ResponseWriter, *http.Request) { t.Error("the change was undone") },
	}.serve(t)
	status, _, stderr := run(t, "env create --name e --image node"+server)
	if status != exitFailed || !strings.Contains(stderr, "stored, not yet live: no pool manager") {
		t.Errorf("exits %d with %q", status, stderr)
	}
}

func TestAnUpdateStartsAgainFromTheWriteThatBeatIt(t *testing.T) {
	var version atomic.Int32
	stored := func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"metadata": {"name": "e", "namespace": "default", "resourceVersion": "%d"},
			"spec": {"version": 3, "runtime": {"image": "node:%[1]d"}}}`, version.Load())
	}
	server := endpoints{
		"GET /v2/environments/": stored,
		"GET /v2/functions":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") },
		"PUT /v2/environments/e": func(w http.ResponseWriter, r *http.Request) {
			if version.Add(1) <= 2 {
				refuse(http.StatusConflict, metav1.StatusReasonConflict, "changed")(w, r)
				return
			}
			var env types.Environment
			if err := json.NewDecoder(r.Body).Decode(&env); err != nil || env.Spec.Runtime.Image != "node:2" || env.Spec.Poolsize != 7 {
				t.Errorf("wrote %+v (%v)", env.Spec, err)
			}
			stored(w, r)
		},
	}.serve(t)
	if status, stdout, stderr := run(t, "env update --name e --poolsize 7"+server); status != exitOK || stdout != "environment 'e' updated\n" {
		t.Errorf("exits %d with %q and %q", status, stdout, stderr)
	}
}

func TestCheckFailsIfAnyPartIsUnhealthy(t *testing.T) {
	server := endpoints{
		"GET /{$}":       answer(`{"version": "v1"}`),
		"GET /v2/checks": answer(`[{"name": "store", "healthy": true}, {"name": "router", "detail": "none is ready"}]`),
	}.serve(t)
	status, stdout, stderr := run(t, "check"+server)
	if status != exitFailed || !strings.Contains(stdout, "FAILED  none is ready") || stderr != "Error: not healthy: router\n" {
		t.Errorf("exits %d with %q and %q", status, stdout, stderr)
	}
}
