package kubewatcher

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/ledger"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// An event that should not come is shown not to by one that follows it: a trigger's events are in order.

func TestChangesToSelectedObjectsAreReportedInOrder(t *testing.T) {
	p := newPlatform(t)
	p.put("old", "1", "app=shop")
	p.put("other", "1", "app=blog")
	p.watch("w", "ConfigMaps", "app=shop", "f")
	p.start()
	first := p.expect("ADDED old 1")
	testkit.Same(t, "headers", []string{first.header.Get("Content-Type"), first.header.Get("X-Kubernetes-Object-Type")}, []string{"application/json", "ConfigMap"})
	if !strings.HasPrefix(first.body, "{\n    \"apiVersion\": \"v1\",\n") || first.object.Kind != "ConfigMap" {
		t.Errorf("the body is %s", first.body)
	}

	p.put("old", "2", "app=shop")
	p.put("other", "2", "app=blog")
	p.put("other", "3", "app=shop")
	p.put("old", "2", "app=blog")
	p.remove("old")
	p.remove("other")
	p.expect("MODIFIED old 2", "ADDED other 3", "DELETED old 2", "DELETED other 3")
}

func TestAWatchResumesFromItsPosition(t *testing.T) {
	p := newPlatform(t)
	p.put("old", "1", "")
	p.watch("w", "cm", "", "f")
	p.start()
	held := p.hold("ADDED old 1")
	p.store.dropWatches()
	p.put("brief", "1", "")
	p.remove("brief")
	held.answer <- http.StatusOK
	p.awaitDelivered("w", p.expect("ADDED brief 1", "DELETED brief 1"))

	p.stop()
	p.put("old", "2", "")
	p.put("old", "3", "")
	p.start()
	p.expect("MODIFIED old 2", "MODIFIED old 3")
}

// outrun writes more than the store keeps a history of.
func (p *platform) outrun() {
	for i := range 6 {
		p.put("unselected", strconv.Itoa(i), "", strings.Repeat("x", 900<<10))
	}
}

func TestAfterA410OnlyTheDifferenceIsReported(t *testing.T) {
	p := newPlatform(t)
	for _, name := range []string{"changed", "deleted", "replaced"} {
		p.put(name, "1", "a=b")
	}
	p.watch("w", "cm", "a=b", "f")
	p.start()
	p.expect("ADDED changed 1", "ADDED deleted 1", "ADDED replaced 1")
	p.put("same", "1", "a=b")
	p.awaitDelivered("w", p.expect("ADDED same 1"))
	p.stop()
	p.put("changed", "2", "a=b")
	p.put("changed", "3", "a=b")
	p.remove("deleted")
	p.remove("replaced")
	p.put("replaced", "2", "a=b")
	p.put("new", "1", "a=b")
	p.outrun()
	p.start()
	p.expect("DELETED deleted 1", "DELETED replaced 1")

	// A crash in the middle of that repeats one event.
	interrupted := p.hold("MODIFIED changed 3")
	p.stop()
	p.start()
	testkit.Same(t, "id", p.expect("MODIFIED changed 3").id(), interrupted.id())
	p.put("same", "2", "a=b")
	p.expect("ADDED new 1", "ADDED replaced 2", "MODIFIED same 2")
	testkit.Same(t, "410s", p.store.expiries.Load(), 1)
}

func TestAnInterruptedEventIsRepeatedAsItWasThoughItsObjectHasGone(t *testing.T) {
	p := newPlatform(t)
	p.put("large", "1", "a=b", strings.Repeat("y", 900<<10))
	p.watch("w", "cm", "a=b", "f")
	p.start()
	interrupted := p.hold("ADDED large 1")
	p.stop()
	p.remove("large")
	p.start()
	if again := p.expect("ADDED large 1"); again.id() != interrupted.id() || again.body != interrupted.body {
		t.Errorf("event %s of %d bytes came again as %s of %d", interrupted.id(), len(interrupted.body), again.id(), len(again.body))
	}
	abridged := p.expect("DELETED large")
	testkit.Same(t, "metadata", abridged.object.ObjectMeta, interrupted.object.ObjectMeta)
	if abridged.id() == interrupted.id() {
		t.Error("two events have one id")
	}
}

func TestAnUpdateReportsOnlyWhatItChanges(t *testing.T) {
	p := newPlatform(t)
	p.put("both", "1", "a=1,b=1")
	p.put("only-b", "1", "b=1")
	p.watch("w", "cm", "a=1", "f")
	p.start()
	p.expect("ADDED both 1")
	p.put("only-a", "1", "a=1")

	// The status does not wait for a call in flight, but the next event does.
	held := p.hold("ADDED only-a 1")
	p.watch("w", "configmap", "a=1", "g")
	p.awaitReason("w", types.ReasonAvailable)
	p.put("both", "2", "a=1,b=1")
	held.answer <- http.StatusOK
	testkit.Same(t, "function", p.expect("MODIFIED both 2").function, "g")

	p.watch("w", "cm", "b=1", "g")
	p.expect("DELETED only-a 1", "ADDED only-b 1")

	// The objects of another kind have not been deleted.
	p.watch("w", "kwt", "", "g")
	p.expect("ADDED w")
}

func TestTheFunctionsFailuresAreCountedAndThePlatformsAreNot(t *testing.T) {
	p := newPlatform(t)
	p.put("bad", "1", "")
	p.put("good", "1", "")
	p.watch("w", "cm", "", "f")
	p.start()
	var ids, numbers []string
	for _, status := range []int{503, 503, 503, 500, 503, 404, 500} {
		c := p.hold("ADDED bad 1")
		ids, numbers = append(ids, c.id()), append(numbers, c.header.Get(wire.HeaderDeliveryAttempt))
		c.answer <- status
	}
	p.expect("ADDED good 1")
	testkit.Same(t, "attempts", strings.Join(numbers, ""), "1111223")
	testkit.Same(t, "ids", len(slices.Compact(ids)), 1)
	p.awaitStatus("w", func(trigger *types.KubernetesWatchTrigger) bool {
		return trigger.Status.LastError != nil && trigger.Status.LastError.ID == ids[0] && trigger.Status.LastError.StatusCode == http.StatusInternalServerError
	})
}

func TestAFailedEventWaitsForRoomAmongTheDeadLetters(t *testing.T) {
	p := newPlatform(t)
	p.maxLetterSize = 1 << 10
	p.put("bad", "1", "", strings.Repeat("x", 2<<10))
	p.put("good", "1", "")
	p.watch("w", "cm", "", "f")
	p.start()
	fail := func() {
		for range attempts {
			p.hold("ADDED bad 1").answer <- http.StatusInternalServerError
		}
	}
	fail()
	p.awaitReason("w", types.ReasonDeadLetterRefused)
	p.stop()
	p.maxLetterSize = 1 << 20
	p.start()
	fail()
	p.expect("ADDED good 1")
	p.awaitReason("w", types.ReasonAvailable)
}

func TestAStuckTriggerHoldsUpNoOther(t *testing.T) {
	p := newPlatform(t)
	p.put("first", "1", "for=stuck")
	p.watch("stuck", "cm", "for=stuck", "f")
	p.watch("pods", "pod", "", "f")
	p.watch("secrets", "Secrets", "", "f")
	p.watch("free", "cm", "for=free", "f")
	p.start()
	p.hold("ADDED first 1")
	p.put("second", "1", "for=free")
	p.expect("ADDED second 1")
	p.awaitReason("pods", types.ReasonClusterRequired)
	p.awaitReason("secrets", types.ReasonInvalid)
}

func TestTriggersAreNotFedByDeliveries(t *testing.T) {
	p := newPlatform(t)
	p.watch("a", "kwt", "", "a")
	p.watch("b", "kwt", "", "b")
	p.start()

	// Each hears of both, and perhaps then of their conditions.
	settled, last := map[string]bool{}, map[string]*call{}
	for len(settled) < 4 {
		c := p.next()
		if last[c.function] = c; strings.Contains(c.body, types.ConditionSubscribed) {
			settled[c.function+c.object.Name] = true
		}
		c.answer <- http.StatusOK
	}
	p.awaitDelivered("a", last["a"])
	p.awaitDelivered("b", last["b"])
	p.watch("marker", "pod", "", "f")
	for first := map[string]bool{}; len(first) < 2; {
		c := p.hold("ADDED marker")
		first[c.function] = true
	}
}

func TestAtItsBoundATriggerGoesOnWithTheObjectsThatItKnows(t *testing.T) {
	p := newPlatform(t)
	p.maxObjects = 2
	p.put("a", "1", "")
	p.put("b", "1", "")
	p.watch("w", "cm", "", "f")
	p.start()
	p.expect("ADDED a 1", "ADDED b 1")
	p.put("c", "1", "")
	p.awaitReason("w", types.ReasonTooManyObjects)
	p.put("b", "2", "")
	p.expect("MODIFIED b 2")
	p.remove("a")
	p.expect("DELETED a 1", "ADDED c 1")
	p.awaitReason("w", types.ReasonAvailable)
}

func TestEventsWaitForTheBroker(t *testing.T) {
	p := newPlatform(t)
	p.put("a", "1", "")
	p.watch("w", "cm", "", "f")
	p.start()
	p.expect("ADDED a 1")
	p.put("a", "2", "")
	held := p.hold("MODIFIED a 2")
	p.broker.Stop()
	held.answer <- http.StatusOK
	p.put("b", "1", "")
	p.awaitReason("w", types.ReasonBrokerUnavailable)
	p.broker.Start()
	testkit.Same(t, "id", p.expect("MODIFIED a 2").id(), held.id())
	p.expect("ADDED b 1")
	p.awaitReason("w", types.ReasonAvailable)
}

func (p *platform) awaitLedgers(want ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		owners, err := ledger.Owners(p.t.Context(), p.broker.Client)
		var names []string
		for _, owner := range owners {
			names = append(names, owner.Name)
		}
		if slices.Sort(names); err == nil && !slices.Equal(names, want) {
			return fmt.Errorf("there are ledgers of %q, not %q", names, want)
		}
		return err
	})
}

func TestALedgerGoesWithItsTriggerAndNotBefore(t *testing.T) {
	p := newPlatform(t)
	for _, name := range []string{"away", "busy", "unserved/kept", "unreadable/unknown"} {
		p.watch(name, "cm", "for="+strings.ReplaceAll(name, "/", "-"), "f")
	}
	p.start()
	p.awaitLedgers("away", "busy", "kept", "unknown")
	p.put("a", "1", "for=busy")
	held := p.hold("ADDED a 1")
	p.unwatch("busy")
	p.awaitLedgers("away", "kept", "unknown")
	held.answer <- http.StatusOK

	p.stop()
	p.unwatch("away")
	p.unwatch("unreadable/unknown")
	p.namespaces = []string{"default"}
	p.store.forbidden.Store("unreadable")
	if err := p.start().sweep(t.Context()); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("the sweep ended with %v", err)
	}
	p.awaitLedgers("kept", "unknown")
	p.store.forbidden.Store("none")
	p.awaitLedgers("kept")
}
