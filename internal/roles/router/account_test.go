package router

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const helloPath = wire.InvokePath + "/default/hello"

// serving returns a router with one function, hello, whose instances are all the one handler.
func serving(t testing.TB, tracer *tracing.Tracer, handler http.HandlerFunc) (*Router, *types.Function) {
	instance := httptest.NewServer(handler)
	t.Cleanup(instance.Close)
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	resources, log := client.Over(db), slog.New(slog.DiscardHandler)
	fn, err := resources.Functions("").Create(t.Context(), &types.Function{ObjectMeta: metav1.ObjectMeta{Name: "hello"}})
	testkit.Must(t, err)

	m := mirror.New(resources, log)
	near, far := lease.Pipe()
	r := New(Config{Mirror: m, QueueDepth: 100, Tracer: tracer, Log: log, Dial: func(context.Context) (lease.Conn, error) { return near, nil }})
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = m.Run(t.Context()) })
	running.Go(func() { _ = r.Run(t.Context()) })
	running.Go(func() {
		far.Send(lease.Message{Welcome: true})
		for message, err := far.Receive(); err == nil; message, err = far.Receive() {
			if message.Want != nil && message.Want.Slots > 0 {
				far.Send(lease.Message{Grant: &lease.Grant{
					Lease: lease.ID(rand.Text()), Function: fn.UID, Slots: 100, Endpoint: runner.Endpoint{Network: "tcp", Address: instance.Listener.Addr().String()},
				}})
			}
		}
	})
	<-r.Ready()
	return r, fn
}

func TestWhatCountsAsAnError(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for name, test := range map[string]struct {
		function http.HandlerFunc
		want     traffic.Outcome
	}{
		"the function's own 429": {status(429), traffic.Outcome{Status: 429}},
		"the function's own 503": {status(503), traffic.Outcome{Status: 503, Error: "status_5xx"}},
		"a crash":                {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, traffic.Outcome{Status: 502, Error: "function_error"}},
		"half a reply": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "9")
			_, _ = io.WriteString(w, "half")
		}, traffic.Outcome{Status: 200, Error: "broken_reply"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, fn := serving(t, nil, test.function)
			listener := httptest.NewServer(http.HandlerFunc(r.ServeInternal))
			if reply, err := http.Get(listener.URL + helloPath); err == nil {
				_, _ = io.Copy(io.Discard, reply.Body) // A reply that breaks after its caller has left is no error.
				reply.Body.Close()
			}
			listener.Close() // It waits for the call to end.
			testkit.Same(t, "outcomes", maps.Collect(r.meters.Of(fn).Outcomes()), map[traffic.Outcome]uint64{test.want: 1})
		})
	}
}

func TestWithTracingOffTheCallersTracePassesThrough(t *testing.T) {
	r, _ := serving(t, nil, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Traceparent")) })
	request, reply := httptest.NewRequest(http.MethodGet, helloPath, nil), httptest.NewRecorder()
	request.Header.Set("Traceparent", "of a version to come")
	r.ServeInternal(reply, request)
	testkit.Same(t, "traceparent", reply.Body.String(), "of a version to come")
}

// keepAccount is all that metrics and traces add to a call.
func keepAccount(r *Router, c *call, fn *types.Function) {
	r.openAccount(c, fn)
	c.outcome.Status = http.StatusOK
	c.settle()
}

func TestCountingACallAllocatesNothing(t *testing.T) {
	r, fn := serving(t, nil, nil)
	var c call
	testkit.Same(t, "allocations", testing.AllocsPerRun(1000, func() { keepAccount(r, &c, fn) }), 0)
}

// BenchmarkCounting has every processor count calls of the same function.
func BenchmarkCounting(b *testing.B) {
	r, fn := serving(b, nil, nil)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(calls *testing.PB) {
		for calls.Next() {
			keepAccount(r, &call{}, fn)
		}
	})
}

// BenchmarkWarmCall includes the work of the instance, which is in the same process. Spans are not exported.
func BenchmarkWarmCall(b *testing.B) {
	for name, tracer := range map[string]*tracing.Tracer{"untraced": nil, "traced": tracing.New(sdktrace.NewTracerProvider())} {
		b.Run(name, func(b *testing.B) {
			r, _ := serving(b, tracer, func(http.ResponseWriter, *http.Request) {})
			request := httptest.NewRequest(http.MethodGet, helloPath, nil)
			b.ReportAllocs()
			for b.Loop() {
				reply := httptest.NewRecorder()
				if r.ServeInternal(reply, request); reply.Code != http.StatusOK {
					b.Fatal(reply)
				}
			}
		})
	}
}
