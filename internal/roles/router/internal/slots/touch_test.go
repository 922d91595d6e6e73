package slots

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/traffic"
)

func TestARouterHangsUpOnAPoolManagerThatFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bank := NewBank("router", 1, new(traffic.Meters), nil)
		near, far := lease.Pipe()
		var silent atomic.Bool
		go func() {
			for message, err := far.Receive(); err == nil; message, err = far.Receive() {
				if message.Report != nil && !silent.Load() {
					far.Send(lease.Message{Heard: message.Report.Sent})
				}
			}
		}()
		ended := make(chan error, 1)
		go func() { ended <- bank.Converse(t.Context(), near, nil, func() {}) }()

		time.Sleep(3*lease.Period + lease.Heartbeat/2)
		testkit.Same(t, "connected and fresh, while it answers", []bool{bank.Connected(), bank.touch.isFresh()}, []bool{true, true})
		silent.Store(true)
		time.Sleep(freshness)
		testkit.Same(t, "connected and fresh, after a short silence", []bool{bank.Connected(), bank.touch.isFresh()}, []bool{true, false})
		time.Sleep(lease.Period)
		if bank.Connected() {
			t.Fatal("the conversation goes on")
		} else if err := <-ended; !errors.Is(err, errSilence) {
			t.Errorf("it ended with: %v", err)
		}
	})
}

func TestARouterThatIsOutOfTouchReachesOnlyItsOwnPod(t *testing.T) {
	answering := func(identity string) http.HandlerFunc { return sidecar.Settings{TokenDigest: identity}.ServeIdentity }
	for name, test := range map[string]struct {
		fresh, recalled bool
		fetcher         http.HandlerFunc
		reached, asked  bool
	}{
		"in touch":                      {true, false, answering("ours"), true, false},
		"the same pod":                  {false, false, answering("ours"), true, true},
		"another function's pod":        {false, false, answering("theirs"), false, true},
		"a pod that answers all":        {false, false, func(http.ResponseWriter, *http.Request) {}, false, true},
		"a pod that has no fetcher":     {false, false, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false, true},
		"back in touch during the dial": {true, true, answering("theirs"), false, true},
	} {
		t.Run(name, func(t *testing.T) {
			var reached, asked atomic.Bool
			runtime := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
			defer runtime.Close()
			fetcher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				asked.Store(r.URL.Path == sidecar.IdentityPath)
				test.fetcher(w, r)
			}))
			defer fetcher.Close()

			bank := NewBank("router", 1, new(traffic.Meters), nil)
			defer bank.Close()
			bank.handle(lease.Message{Grant: &lease.Grant{Lease: "lease", Function: "fn", Slots: 1, Endpoint: runner.Endpoint{
				Network: "tcp", Address: runtime.Listener.Addr().String(), Fetcher: fetcher.Listener.Addr().String(), Identity: "ours",
			}}})
			request := new(proxy.Proxy).NewRequest(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil), "/",
				func(string) bool { return true }, proxy.Limits{Reply: time.Minute})
			defer request.Release()
			testkit.Must(t, request.Seal())
			var outcome proxy.Outcome
			testkit.Must(t, bank.Use(t.Context(), "fn", nil, func(backend *proxy.Backend) string {
				if test.recalled {
					bank.handle(lease.Message{Recall: "lease"})
				}
				if test.fresh {
					bank.handle(lease.Message{Heard: time.Hour}) // However slow the test is.
				}
				outcome = request.Forward(backend).Outcome
				return ""
			}))
			testkit.Same(t, "whether the runtime was reached, and the fetcher asked", []bool{reached.Load(), asked.Load()}, []bool{test.reached, test.asked})
			testkit.Same(t, "whether the request may go elsewhere", outcome == proxy.Unreached, !test.reached)
		})
	}
}
