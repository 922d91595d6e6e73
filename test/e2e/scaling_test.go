package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestABurstOfFirstRequestsAllSucceed(t *testing.T) {
	p := start(t)
	// How many instances it takes depends on the machine's speed, so the benchmark counts those.
	pidsOf(t, 200, send(200, p.deploy("quick")))
}

func TestSlowRequestsDoNotWaitInSingleFile(t *testing.T) {
	p, gate := start(t), newGate(t)
	replies := send(50, p.deploy("slow")+gate.query)
	if running := gate.await(50); len(running) != 50 {
		t.Errorf("an instance takes one request by default; got %v", running)
	}
	gate.open()
	pidsOf(t, 50, replies)
}

func TestLimitsHoldAndAFullQueueIsRefused(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"concurrency": {"--requestsperpod", "3", "--concurrency", "2"},
		"maxscale":    {"--requestsperpod", "3", "--maxscale", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			p, gate := start(t, "--queue-depth", "6"), newGate(t)
			url := p.deploy("limited", flags...) + gate.query
			running := send(6, url)
			for pid, requests := range gate.await(6) {
				if requests != 3 {
					t.Errorf("process %d is running %d requests", pid, requests)
				}
			}
			waiting := send(7, url)
			(<-waiting).wantFailure(t, http.StatusTooManyRequests, "capacity_exceeded")
			if instances := p.instances("limited"); len(instances) != 2 || len(gate.arrivals) != 0 {
				t.Errorf("%d more requests are running, on %v", len(gate.arrivals), instances)
			}
			gate.open()
			pidsOf(t, 6, running)
			pidsOf(t, 6, waiting)
		})
	}
}

func TestNewDeployKeepsItsMinimumAndSharesItsMaximum(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	url := p.deploy("deployment", "--executortype", "newdeploy", "--minscale", "2", "--maxscale", "3", "--idletimeout", "1")
	p.awaitInstances("deployment", 2)

	replies := send(9, url+gate.query)
	if running := gate.await(9); len(running) != 3 {
		t.Errorf("want all requests on three instances; got %v", running)
	}
	gate.open()
	pidsOf(t, 9, replies)
	p.awaitInstances("deployment", 2)
}

func TestOnceOnlyGivesEachRequestAnInstance(t *testing.T) {
	t.Parallel()
	p := start(t)
	pids := pidsOf(t, 5, send(5, p.deploy("once", "--onceonly", "--concurrency", "2")))
	if len(pids) != 5 {
		t.Errorf("an instance was used again: %v", pids)
	}
	for pid := range pids {
		awaitEnd(t, pid)
	}
}

func TestIdleInstancesAreReapedUnlessRetainedOrBusy(t *testing.T) {
	t.Parallel()
	p, brief, long := start(t), newGate(t), newGate(t)
	busy := send(1, p.deploy("busy", "--idletimeout", "1")+long.query)
	long.await(1)
	retained := send(2, p.deploy("retained", "--idletimeout", "1", "--retainpods", "1")+brief.query)
	brief.await(2)
	brief.open()
	pidsOf(t, 2, retained)

	// This one is used last, so by its end the others have been spared.
	url := p.deploy("idle", "--idletimeout", "2")
	if instances := p.instances("idle"); len(instances) != 0 {
		t.Errorf("creating a function started %v", instances)
	}
	awaitEnd(t, get(url).pid(t))
	p.awaitInstances("idle", 0)
	p.awaitInstances("retained", 1)
	long.open()
	(<-busy).pid(t)
	get(url).pid(t)
}

func TestTheBudgetEvictsTheInstanceUsedLongestAgo(t *testing.T) {
	t.Parallel()
	p := start(t, "--max-instances", "2")
	a, b, c := p.deploy("a", "--concurrency", "1"), p.deploy("b", "--concurrency", "1"), p.deploy("c")
	first, second := get(a).pid(t), get(b).pid(t)
	get(a).pid(t)
	get(c).pid(t)
	awaitEnd(t, second)
	if again := get(a).pid(t); again != first {
		t.Errorf("the instance used last was replaced: %d, then %d", first, again)
	}
	if warm := p.instances(""); len(warm) != 0 {
		t.Errorf("warm instances exceed the budget: %v", warm)
	}
}

func TestAnEvictionThatAStreamHoldsUpDoesNotStopAnother(t *testing.T) {
	t.Parallel()
	p, long, brief := start(t, "--max-instances", "3"), newGate(t), newGate(t)
	streams := send(2, p.deploy("a")+long.query)
	long.await(2)
	busy := send(1, p.deploy("b")+brief.query)
	brief.await(1)
	shutOut := send(1, p.deploy("c"))
	testkit.Eventually(t, func() error {
		if instances := p.instances("a"); !slices.ContainsFunc(instances, func(i wire.Instance) bool { return i.State == wire.InstanceDraining }) {
			return fmt.Errorf("none of %v is being evicted", instances)
		}
		return nil
	})
	brief.open()
	(<-busy).pid(t)
	(<-shutOut).pid(t)
	long.open()
	pidsOf(t, 2, streams)
}

func TestOneBusyFunctionCannotKeepTheWholeBudget(t *testing.T) {
	t.Parallel()
	p := start(t, "--max-instances", "2")
	greedy, other := p.deploy("greedy"), p.deploy("other")
	gate := newGate(t)
	replies := send(20, greedy+gate.query)
	gate.await(2)
	shutOut := send(1, other)
	gate.open()
	(<-shutOut).pid(t)
	pidsOf(t, 20, replies)

	p.fission("fn", "update", "--name", "greedy", "--minscale", "2")
	p.awaitInstances("greedy", 2)
	get(other).wantFailure(t, http.StatusTooManyRequests, "capacity_exceeded")
}

func TestSlowCallsLeaveRoomForAColdStart(t *testing.T) {
	t.Parallel()
	p, gate := start(t, "--max-instances", "8"), newGate(t)
	slow, other := p.deploy("slow"), p.deploy("other")
	replies := send(20, slow+gate.query)
	gate.await(7)
	get(other).pid(t)
	testkit.Same(t, "the slow function's instances", len(p.instances("slow")), 7)
	gate.open()
	pidsOf(t, 20, replies)
}

func TestAnUpdateRestartsOnlyWhatItChangesAndCutsNoRequest(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	url := p.deploy("updated")
	old := get(url).pid(t)
	p.fission("fn", "update", "--name", "updated", "--fntimeout", "90", "--code", "testdata/probe.js")
	held := send(1, url+gate.query)
	if running := gate.await(1); running[old] != 1 {
		t.Errorf("the same code moved from process %d to %v", old, running)
	}

	p.fission("fn", "update", "--name", "updated", "--code", "../../examples/node/hello.js")
	if reply := get(url); reply.body != "Hello, world!\n" {
		t.Errorf("the next request got %+v", reply)
	}
	gate.open()
	awaitEnd(t, (<-held).pid(t))
}
