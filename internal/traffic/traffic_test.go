package traffic

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func noon() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

func function(name string) *types.Function {
	return &types.Function{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: k8stypes.UID(name)}}
}

func named(uid k8stypes.UID) (k8stypes.NamespacedName, bool) {
	return k8stypes.NamespacedName{Namespace: "default", Name: string(uid)}, uid != "deleted"
}

func newOutbox() *Outbox {
	return &Outbox{Meters: &Meters{Exists: func(*types.Function) bool { return true }}}
}

// deliver cuts a batch, and has the history count all that awaits a receipt.
func deliver(now time.Time, router string, o *Outbox, h *History) {
	o.Cut(now)
	for _, batch := range o.After(0, now) {
		h.Add(now, router, &batch, named)
		o.Receipt(batch.Serial)
	}
}

func TestEachCallCountsOnceAndInItsStepWhateverIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	history, routers := NewHistory(noon()), map[int]*Outbox{0: newOutbox(), 1: newOutbox()}
	const seconds = 200
	var calls, errors [seconds / 2]uint64
	for second := range seconds {
		now := noon().Add(time.Duration(second+1) * s)
		for id := range len(routers) {
			outbox := routers[id]
			for range random.IntN(5) {
				outcome := Outcome{Status: 200}
				if calls[second/2]++; random.IntN(4) == 0 {
					outcome = Outcome{Status: 500, Error: "status_5xx"}
					errors[second/2]++
				}
				outbox.Meters.Of(function(fmt.Sprint("f", random.IntN(3)))).Record(outcome, time.Duration(random.IntN(100))*ms)
			}
			outbox.Cut(now)
			batches := outbox.After(0, now)
			for _, batch := range batches[:random.IntN(len(batches)+1)] { // The conversation drops.
				if history.Add(now, fmt.Sprint(id), &batch, named); random.IntN(2) == 0 {
					outbox.Receipt(batch.Serial)
				}
			}
		}
	}
	end := noon().Add((seconds + 1) * s)
	for id, outbox := range routers {
		deliver(end, fmt.Sprint(id), outbox, history)
		testkit.Same(t, "backlog", outbox.backlog, 0)
	}
	traffic := history.Read(end, wire.TrafficQuery{Window: seconds * s})
	testkit.Same(t, "start", traffic.Start, noon())
	testkit.Same(t, "steps", len(traffic.Total), len(calls))
	for step, point := range traffic.Total {
		var ofFunctions uint64
		for _, fn := range traffic.Functions {
			ofFunctions += fn.Calls[step]
		}
		testkit.Same(t, fmt.Sprint("step ", step), []uint64{point.Calls, ofFunctions, point.Errors}, []uint64{calls[step], calls[step], errors[step]})
	}
}

func TestNoCallIsMissedWhileBatchesAreCut(t *testing.T) {
	history, outbox := NewHistory(noon()), newOutbox()
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for i := range 2000 {
				if outbox.Meters.Of(function("f")).Record(Outcome{Status: 200 + caller}, ms); i%50 == 0 {
					deliver(noon(), "router", outbox, history)
				}
			}
		})
	}
	callers.Wait()
	deliver(noon(), "router", outbox, history)
	testkit.Same(t, "calls", history.Read(noon().Add(s), wire.TrafficQuery{Window: time.Minute}).Summary.Calls, 8000)
	testkit.Same(t, "outcomes", maps.Collect(outbox.Meters.Of(function("f")).Outcomes()),
		map[Outcome]uint64{{Status: 200}: 2000, {Status: 201}: 2000, {Status: 202}: 2000, {Status: 203}: 2000})
}

func TestAFullBacklogLosesNoCall(t *testing.T) {
	history, outbox := NewHistory(noon()), newOutbox()
	for range maxBacklog + 100 {
		outbox.Meters.Of(function("f")).Record(Outcome{Status: 200}, ms)
		outbox.Cut(noon())
	}
	batches := outbox.After(0, noon())
	testkit.Same(t, "batches", len(batches), maxBacklog)
	for _, batch := range batches {
		history.Add(noon(), "router", &batch, named)
	}
	outbox.Receipt(maxBacklog)
	deliver(noon(), "router", outbox, history)
	testkit.Same(t, "calls", history.Read(noon().Add(s), wire.TrafficQuery{Window: time.Minute}).Summary.Calls, maxBacklog+100)
}

func TestHistoryKeepsAnHour(t *testing.T) {
	history, outbox := NewHistory(noon()), newOutbox()
	outbox.Meters.Of(function("once")).Record(Outcome{Status: 200}, ms)
	now := noon()
	for range 2 * 3600 {
		now = now.Add(s)
		for _, name := range []string{"steady", "deleted"} {
			outbox.Meters.Of(function(name)).Record(Outcome{Status: 200}, ms)
		}
		deliver(now, "router", outbox, history)
	}
	for window, step := range map[time.Duration]int{time.Minute: 2, 5 * time.Minute: 2, 15 * time.Minute: 10, time.Hour: 30} {
		traffic := history.Read(now.Add(s), wire.TrafficQuery{Window: window})
		testkit.Same(t, fmt.Sprint("step and calls of ", window), []int{traffic.StepSeconds, int(traffic.Summary.Calls)}, []int{step, int(window / s)})
	}
	testkit.Same(t, "functions that take room", len(history.functions), 1)
	for i, sc := range scales {
		if cells, most := len(history.functions["steady"].cells[i]), int((sc.span+2*sweepInterval)/sc.step); cells > most {
			t.Errorf("%d steps of %v are kept; want at most %d", cells, sc.step, most)
		}
	}
	for _, other := range []wire.TrafficQuery{{Namespace: "other", Window: time.Hour}, {Function: "other", Window: time.Hour}} {
		testkit.Same(t, fmt.Sprint("calls of ", other), history.Read(now, other).Summary.Calls, 0)
	}
	history.Forget("steady")
	testkit.Same(t, "calls after a deletion", history.Read(now, wire.TrafficQuery{Window: time.Hour}).Summary.Calls, 0)
}

func TestQuantilesAreNearTheTruth(t *testing.T) {
	history, outbox := NewHistory(noon()), newOutbox()
	for i := range 1000 {
		outbox.Meters.Of(function("f")).Record(Outcome{Status: 200}, time.Duration(i+1)*ms)
	}
	deliver(noon(), "router", outbox, history)
	got := history.Read(noon().Add(s), wire.TrafficQuery{Window: time.Minute}).Summary
	if math.Abs(got.P50-0.5)+math.Abs(got.P95-0.95)+math.Abs(got.P99-0.99) > 0.005 {
		t.Errorf("latencies from 1 ms to 1 s give %+v", got)
	}
	calls, seconds, within := outbox.Meters.Of(function("f")).Latencies()
	testkit.Same(t, "histogram", []any{calls, seconds, within[0.0005], within[0.025], within[1]}, []any{uint64(1000), 500.5, uint64(0), uint64(25), uint64(1000)})
}

func TestUndefinedStatusesCountAsTheirClass(t *testing.T) {
	var m Meter
	for _, status := range []int{200, 298, 299, 418, StatusCallerLeft, 599, 999} {
		m.Record(Outcome{Status: status}, ms)
	}
	testkit.Same(t, "outcomes", maps.Collect(m.Outcomes()), map[Outcome]uint64{{Status: 200}: 3, {Status: 418}: 1, {Status: 499}: 1, {Status: 500}: 2})
}

func TestALateCallDoesNotBringBackADeletedFunctionsMeter(t *testing.T) {
	old, successor := function("f"), function("f")
	successor.UID = "successor"
	current := old
	meters := Meters{Exists: func(fn *types.Function) bool { return fn == current }}
	meters.Of(old)
	current = successor
	kept := meters.Of(successor)
	meters.Forget(old)
	meters.Of(old).Record(Outcome{Status: 200}, ms)
	if meters.Of(successor) != kept || len(maps.Collect(kept.Outcomes())) != 0 {
		t.Error("a function's meter has been disturbed by its predecessor")
	}
	current = nil
	meters.Forget(successor)
	meters.Of(successor)
	for m := range meters.All() {
		t.Errorf("%s still has a meter", m.Name)
	}
}

// BenchmarkIdleFunctions is a second's work for 10,000 functions that have each been called once.
func BenchmarkIdleFunctions(b *testing.B) {
	const functions = 10_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	history, outbox, empty := NewHistory(noon()), newOutbox(), heap()
	for i := range functions {
		outbox.Meters.Of(function(fmt.Sprint("f", i))).Record(Outcome{Status: 200}, ms)
	}
	metered := heap()
	deliver(noon(), "router", outbox, history)
	remembered := heap()
	for b.Loop() {
		deliver(noon(), "router", outbox, history)
	}
	b.ReportMetric((metered-empty)/functions, "router-B/function")
	b.ReportMetric((remembered-metered)/functions, "poolmgr-B/function")
}
