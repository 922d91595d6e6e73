package traffic

import (
	"iter"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/types"
)

// StatusCallerLeft is nginx's status for a call whose caller did not wait for the reply.
const StatusCallerLeft = 499

// Outcome is how a call ended.
type Outcome struct {
	Status int
	// Error is a fixed word for what went wrong. It is empty unless the call counts as an error.
	Error string
}

// Meter counts one function's calls through one router.
type Meter struct {
	Name k8stypes.NamespacedName
	UID  k8stypes.UID

	// A call is in one of these two, so that no reading has an error without its call.
	succeeded, failed [buckets]atomic.Uint64
	elapsed           atomic.Uint64 // In microseconds: nanoseconds would overflow.
	outcomes          atomic.Pointer[outcomeCount]
	// fresh is set while there may be calls that the outbox has not taken.
	fresh atomic.Bool
	// taken is the outbox's. Differences are right even after these wrap around.
	taken [buckets]struct{ succeeded, failed uint32 }
}

// outcomeCount is a link in a list that only grows. A function has few outcomes.
type outcomeCount struct {
	Outcome
	calls atomic.Uint64
	next  atomic.Pointer[outcomeCount]
}

// Record counts a call. It takes no lock, and allocates only for an outcome that is new.
func (m *Meter) Record(outcome Outcome, latency time.Duration) {
	if http.StatusText(outcome.Status) == "" && outcome.Status != StatusCallerLeft {
		outcome.Status = min(outcome.Status/100, 5) * 100 // Else a function that echoes statuses would let callers add series.
	}
	m.counterOf(outcome).Add(1)
	m.elapsed.Add(uint64(latency.Round(us) / us))
	if outcome.Error == "" {
		m.succeeded[bucketOf(latency)].Add(1)
	} else {
		m.failed[bucketOf(latency)].Add(1)
	}
	if !m.fresh.Load() {
		m.fresh.Store(true)
	}
}

func (m *Meter) counterOf(outcome Outcome) *atomic.Uint64 {
	for link := &m.outcomes; ; {
		switch count := link.Load(); {
		case count == nil:
			link.CompareAndSwap(nil, &outcomeCount{Outcome: outcome})
		case count.Outcome == outcome:
			return &count.calls
		default:
			link = &count.next
		}
	}
}

// Outcomes yields how many calls have ended in each way.
func (m *Meter) Outcomes() iter.Seq2[Outcome, uint64] {
	return func(yield func(Outcome, uint64) bool) {
		for count := m.outcomes.Load(); count != nil && yield(count.Outcome, count.calls.Load()); {
			count = count.next.Load()
		}
	}
}

// Latencies returns a histogram as Prometheus has them: the calls, their seconds together, and how
// many took at most each bound. It has only the round bounds, since each costs a series.
func (m *Meter) Latencies() (calls uint64, seconds float64, within map[float64]uint64) {
	within = make(map[float64]uint64, buckets/2)
	for bucket := range buckets {
		calls += m.succeeded[bucket].Load() + m.failed[bucket].Load()
		if bucket%2 == 0 && bucket < len(bounds) && bounds[bucket] >= 500*us {
			within[bounds[bucket].Seconds()] = calls
		}
	}
	return calls, float64(m.elapsed.Load()) / 1e6, within
}

// take returns the calls since it was last called.
func (m *Meter) take() (counts []Count) {
	if !m.fresh.Swap(false) {
		return nil
	}
	for bucket := range buckets {
		taken := &m.taken[bucket]
		succeeded, failed := uint32(m.succeeded[bucket].Load())-taken.succeeded, uint32(m.failed[bucket].Load())-taken.failed
		if succeeded > 0 || failed > 0 {
			counts = append(counts, Count{Bucket: uint8(bucket), Calls: succeeded + failed, Errors: failed})
			taken.succeeded += succeeded
			taken.failed += failed
		}
	}
	return counts
}

// Meters has a meter for each function that exists and has been called.
type Meters struct {
	// Exists reports whether a function is still the one of its name.
	Exists   func(*types.Function) bool
	Rollouts Rollouts

	mu     sync.Mutex // Orders the making of a meter and its function's deletion.
	byName sync.Map   // From a name to its *Meter, so that no name ever has two.
}

// Of returns a function's meter. That of a deleted function is seen by nobody else.
func (ms *Meters) Of(fn *types.Function) *Meter {
	if m := ms.find(fn); m != nil {
		return m
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.find(fn)
	if m == nil {
		if m = (&Meter{Name: nameOf(fn), UID: fn.UID}); ms.Exists(fn) {
			ms.byName.Store(m.Name, m)
		}
	}
	return m
}

func (ms *Meters) find(fn *types.Function) *Meter {
	if m, found := ms.byName.Load(nameOf(fn)); found && m.(*Meter).UID == fn.UID {
		return m.(*Meter)
	}
	return nil
}

func nameOf(fn *types.Function) k8stypes.NamespacedName {
	return k8stypes.NamespacedName{Namespace: fn.Namespace, Name: fn.Name}
}

// Forget drops the meter of a function for which Exists has become false.
func (ms *Meters) Forget(fn *types.Function) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m := ms.find(fn); m != nil {
		ms.byName.Delete(m.Name)
	}
}

// All yields the meters.
func (ms *Meters) All() iter.Seq[*Meter] {
	return func(yield func(*Meter) bool) {
		ms.byName.Range(func(_, m any) bool { return yield(m.(*Meter)) })
	}
}
