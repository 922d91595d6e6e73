package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestAcceptedCallsOutlastAKill(t *testing.T) {
	t.Parallel()
	p, g := start(t), newGate(t)
	p.deploy("work", "--concurrency", "1", "--requestsperpod", "2")
	p.fission("route", "create", "--function", "work", "--url", "/later", "--invocation-mode", "async")
	var ids []string
	for range 10 {
		accepted := get(p.Router + "/later?" + g.query)
		if accepted.status != http.StatusAccepted {
			t.Fatalf("the call was not queued: %+v", accepted)
		}
		ids = append(ids, accepted.header.Get("X-Fission-Invocation-Id"))
	}
	g.await(2) // Two are in flight, and the rest wait.
	p.Kill()
	g.open()

	p = startBundle(t, p.dataDir)
	for _, id := range ids {
		if result := p.fission("fn", "result", "--id", id, "--wait", "-o", "json"); !strings.Contains(result, `"attempts": 1,`) {
			t.Errorf("the kill counts against the function: %s", result)
		}
	}
	g.await(len(ids))
	if extra := len(g.arrivals); extra > 0 {
		t.Errorf("%d calls were repeated that had not been in flight", extra)
	}
}

func TestTheEndOfAPoolManagerIsNotTheFunctionsFailure(t *testing.T) {
	t.Parallel()
	a, poolManager := startApart(t)
	rest, g := a.startRole("--router", "--storage", "--mqt", "--poolmgr-url", a.poolManagerAddr), newGate(t)
	a.createEnvironment()
	a.deploy("work", "--async-retry-max-attempts", "1")
	a.fission("route", "create", "--function", "work", "--url", "/later", "--invocation-mode", "async")
	if accepted := get(rest.Router + "/later?" + g.query); accepted.status != http.StatusAccepted {
		t.Fatalf("the call was not queued: %+v", accepted)
	}
	g.await(1)
	poolManager.Kill()
	a.startPoolManager()
	g.await(1)
	g.open()
}
