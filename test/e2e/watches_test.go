package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

const eventRelay = `module.exports = async ({ request: { headers, body } }) => {
  const event = [headers['x-kubernetes-event-type'], body.metadata.name, body.data.v].join(' ');
  await fetch(process.env.TEST + '?' + new URLSearchParams({ event, id: headers['x-fission-delivery-id'] }));
  return { status: 200 };
};`

func TestAWatchLosesNothingToKill9(t *testing.T) {
	t.Parallel()
	type arrival struct {
		event, id string
		answer    chan struct{}
	}
	arrivals := make(chan arrival, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		call := arrival{r.FormValue("event"), r.FormValue("id"), make(chan struct{})}
		arrivals <- call
		select {
		case <-call.answer:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	hold := func(want string) arrival {
		t.Helper()
		select {
		case got := <-arrivals:
			testkit.Same(t, "event", got.event, want)
			return got
		case <-time.After(time.Minute):
			t.Fatalf("%s has not come", want)
			return arrival{}
		}
	}
	expect := func(events ...string) (last arrival) {
		t.Helper()
		for _, want := range events {
			last = hold(want)
			close(last.answer)
		}
		return last
	}

	p, code := start(t), filepath.Join(t.TempDir(), "relay.js")
	testkit.Must(t, os.WriteFile(code, []byte(eventRelay), 0o600))
	p.fission("fn", "create", "--name", "relay", "--env", "node", "--code", code, "--env-var", "TEST="+server.URL)
	put := func(verb, name, value string) {
		p.fission("configmap", verb, "--name", name, "--from-literal", "v="+value)
	}
	for _, name := range []string{"changed", "same"} {
		put("create", name, "1")
	}
	p.fission("watch", "create", "--function", "relay", "--type", "configmap")
	expect("ADDED changed 1", "ADDED same 1")

	// The store's history dies with the process, and these changes are behind a call that never ends.
	put("create", "brief", "1")
	interrupted := hold("ADDED brief 1")
	p.fission("configmap", "delete", "--name", "brief")
	put("update", "changed", "2")
	put("create", "new", "1")
	p.Kill()

	p = startBundle(t, p.dataDir)
	testkit.Same(t, "id", expect("ADDED brief 1").id, interrupted.id)
	expect("DELETED brief 1", "MODIFIED changed 2", "ADDED new 1")
	put("update", "same", "2")
	expect("MODIFIED same 2")
}
