package traffic

import (
	"sync"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/types"
)

// Tally is a number of calls, and how many of them failed.
type Tally struct {
	Calls    int64 `json:"calls,omitempty"`
	Failures int64 `json:"failures,omitempty"`
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.Calls += other.Calls
	t.Failures += other.Failures
}

// RolloutID tells a rollout from those of other canaries, and from earlier ones of its own.
type RolloutID struct {
	Canary     k8stypes.UID `json:"canary"`
	Generation int64        `json:"generation"`
}

// TrialCount is the calls of a rollout's new function, through its route.
type TrialCount struct {
	Rollout RolloutID `json:"rollout"`
	// Current calls began while the rollout was at Step, and Late ones before.
	Step    int   `json:"step"`
	Current Tally `json:"current,omitzero"`
	Late    Tally `json:"late,omitzero"`
}

// Trials has a trial for each rollout that is under way.
type Trials struct {
	mu       sync.Mutex
	byCanary map[k8stypes.NamespacedName]*trial
	byRoute  sync.Map // From a route's name to its *trial, for calls to read without a lock.
}

type trial struct {
	id        RolloutID
	route     k8stypes.NamespacedName
	candidate string

	mu            sync.Mutex
	step          int
	current, late Tally
}

// Follow takes each state of each canary, and nil when one is gone.
func (ts *Trials) Follow(name k8stypes.NamespacedName, canary *types.CanaryConfig) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	var id RolloutID
	if canary != nil && canary.Status.Rollout != nil && !canary.Status.Ended() {
		id = RolloutID{canary.UID, canary.Status.Rollout.Generation}
	}
	t := ts.byCanary[name]
	if t != nil && t.id != id {
		ts.byRoute.CompareAndDelete(t.route, t)
		delete(ts.byCanary, name)
		t = nil
	}
	if id == (RolloutID{}) {
		return
	}
	rollout := canary.Status.Rollout
	if t == nil {
		if ts.byCanary == nil {
			ts.byCanary = map[k8stypes.NamespacedName]*trial{}
		}
		t = &trial{id: id, route: k8stypes.NamespacedName{Namespace: name.Namespace, Name: rollout.Trigger}, candidate: rollout.NewFunction}
		ts.byCanary[name] = t
	}
	t.moveTo(rollout.Step)
	ts.byRoute.Store(t.route, t)
}

func (t *trial) moveTo(step int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if step != t.step {
		t.late.Add(t.current)
		t.step, t.current = step, Tally{}
	}
}

// Entry is a call's place in a trial. The zero value has none, and records nothing.
type Entry struct {
	trial *trial
	step  int
}

// Enter is for a call that a route sends to the function or version of that name.
func (ts *Trials) Enter(route *types.HTTPTrigger, target string) Entry {
	found, _ := ts.byRoute.Load(k8stypes.NamespacedName{Namespace: route.Namespace, Name: route.Name})
	t, _ := found.(*trial)
	if t == nil || t.candidate != target {
		return Entry{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return Entry{t, t.step}
}

// Record counts the call.
func (e Entry) Record(failed bool) {
	t := e.trial
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	tally := &t.current
	if e.step != t.step {
		tally = &t.late
	}
	if tally.Calls++; failed {
		tally.Failures++
	}
}

// take returns the calls since it was last called.
func (ts *Trials) take() (counts []TrialCount) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.byCanary {
		t.mu.Lock()
		if t.current.Calls+t.late.Calls > 0 {
			counts = append(counts, TrialCount{t.id, t.step, t.current, t.late})
			t.current, t.late = Tally{}, Tally{}
		}
		t.mu.Unlock()
	}
	return counts
}
