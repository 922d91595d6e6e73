package apiserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

// These tests cover what shows over HTTP. The contract test, in package client, covers the rest.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const nodeSpec = `"version":3, "runtime":{"image":"node"}`

// api is a running apiserver over an empty store.
type api struct {
	*httptest.Server
	t        *testing.T
	store    *sqlite.Store
	stopping chan struct{}
}

func start(t *testing.T) *api { return startWith(t, fakePoolManager{}) }

func startWith(t *testing.T, pools poolManager) *api {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	a := &api{t: t, store: store, stopping: make(chan struct{})}
	a.Server = httptest.NewServer(New(Config{
		Client: client.Over(store), Tokens: []*tokens.Ring{tokens.Of("admin"), tokens.Of("role"), nil}, PoolManager: pools,
		Invoke:    http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "invoked ", r.RequestURI) }),
		RouterURL: "http://127.0.0.1:8888", Stopping: a.stopping, Log: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(a.Close)
	return a
}

// fakePoolManager fails with err. Without one, it has applied everything, and has one instance of
// whatever is asked for.
type fakePoolManager struct{ err error }

func (f fakePoolManager) Sync(context.Context, mirror.Change) error { return f.err }

func (f fakePoolManager) Checks(context.Context) ([]wire.Check, error) {
	return []wire.Check{{Name: "node", Healthy: true}}, f.err
}

func (f fakePoolManager) Instances(_ context.Context, of wire.InstanceFilter) ([]wire.Instance, error) {
	return []wire.Instance{{Name: "one", Namespace: of.Namespace, Environment: of.Environment, Function: of.Function}}, f.err
}

func (f fakePoolManager) Traffic(_ context.Context, of wire.TrafficQuery) (wire.Traffic, error) {
	return wire.Traffic{StepSeconds: int(of.Window.Seconds()), Functions: []wire.FunctionTraffic{{Namespace: of.Namespace, Name: of.Function}}}, f.err
}

// open sends a request such as "GET /v2/functions". Headers are names and values in turn.
func (a *api) open(line, body string, headers ...string) *http.Response {
	a.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.URL+target, strings.NewReader(body))
	testkit.Must(a.t, err)
	request.Header.Set("Authorization", "Bearer admin")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := a.Client().Do(request)
	testkit.Must(a.t, err)
	a.t.Cleanup(func() { response.Body.Close() })
	return response
}

// call is open for a reply that ends.
func (a *api) call(line, body string, headers ...string) reply {
	a.t.Helper()
	response := a.open(line, body, headers...)
	text, err := io.ReadAll(response.Body)
	testkit.Must(a.t, err)
	return reply{a.t, fmt.Sprintf("%s %.150s", line, body), response.StatusCode, response.Header, string(text)}
}

type reply struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// is checks the status, and that the body has each phrase. Every error must also be one line of
// plain text, with its reason in a header.
func (r reply) is(status int, phrases ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%s: got %d %.300q, want status %d", r.request, r.status, r.body, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.body, phrase) {
			r.t.Errorf("%s: got %.300q, want %q in it", r.request, r.body, phrase)
		}
	}
	oneLine := strings.IndexAny(r.body, "\r\n") == len(r.body)-1 && len(r.body) < 5000
	plain := r.header.Get("Content-Type") == "text/plain; charset=utf-8" && r.header.Get("X-Fission-Error-Reason") != ""
	if r.status >= http.StatusBadRequest && (!oneLine || !plain) {
		r.t.Errorf("%s: got %v %.300q, want one line of plain text, and a reason", r.request, r.header, r.body)
	}
	return r
}

func decoded[V any](r reply) (value V) {
	r.t.Helper()
	testkit.Same(r.t, "content type of "+r.request, r.header.Get("Content-Type"), "application/json; charset=utf-8")
	testkit.Must(r.t, json.Unmarshal([]byte(r.body), &value))
	return value
}

// object is a resource whose spec has these members.
func object(name, spec string) string {
	return fmt.Sprintf(`{"metadata":{"name":%q}, "spec":{%s}}`, name, spec)
}
