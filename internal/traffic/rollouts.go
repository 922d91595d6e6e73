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

// RolloutCount is the calls of a rollout's new function, through its route.
type RolloutCount struct {
	Rollout RolloutID `json:"rollout"`
	// Current calls began while the rollout was at Step, and Late ones before.
	Step    int   `json:"step"`
	Current Tally `json:"current,omitzero"`
	Late    Tally `json:"late,omitzero"`
}

// Rollouts has a counter for each rollout that is under way.
type Rollouts struct {
	mu       sync.Mutex
	byCanary map[k8stypes.NamespacedName]*counter
	byRoute  sync.Map // From a route's name to its *counter, for calls to read without a lock.
}

type counter struct {
	id        RolloutID
	route     k8stypes.NamespacedName
	candidate string

	mu            sync.Mutex
	step          int
	current, late Tally
}

// Follow takes each state of each canary, and nil when one is gone.
func (rs *Rollouts) Follow(name k8stypes.NamespacedName, canary *types.CanaryConfig) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	var id RolloutID
	if canary != nil && canary.Status.Rollout != nil && !canary.Status.Ended() {
		id = RolloutID{canary.UID, canary.Status.Rollout.Generation}
	}
	c := rs.byCanary[name]
	if c != nil && c.id != id {
		rs.byRoute.CompareAndDelete(c.route, c)
		delete(rs.byCanary, name)
		c = nil
	}
	if id == (RolloutID{}) {
		return
	}
	progress := canary.Status.Rollout
	if c == nil {
		if rs.byCanary == nil {
			rs.byCanary = map[k8stypes.NamespacedName]*counter{}
		}
		c = &counter{id: id, route: k8stypes.NamespacedName{Namespace: name.Namespace, Name: progress.Trigger}, candidate: progress.NewFunction}
		rs.byCanary[name] = c
	}
	c.moveTo(progress.Step)
	rs.byRoute.Store(c.route, c)
}

func (c *counter) moveTo(step int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if step != c.step {
		c.late.Add(c.current)
		c.step, c.current = step, Tally{}
	}
}

// Entry is a call's place in a rollout. The zero value has none, and records nothing.
type Entry struct {
	counter *counter
	step    int
}

// Enter is for a call that a route sends to the function or version of that name.
func (rs *Rollouts) Enter(route *types.HTTPTrigger, target string) Entry {
	found, _ := rs.byRoute.Load(k8stypes.NamespacedName{Namespace: route.Namespace, Name: route.Name})
	c, _ := found.(*counter)
	if c == nil || c.candidate != target {
		return Entry{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return Entry{c, c.step}
}

// Record counts the call.
func (e Entry) Record(failed bool) {
	c := e.counter
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tally := &c.current
	if e.step != c.step {
		tally = &c.late
	}
	if tally.Calls++; failed {
		tally.Failures++
	}
}

// take returns the calls since it was last called.
func (rs *Rollouts) take() (counts []RolloutCount) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, c := range rs.byCanary {
		c.mu.Lock()
		if c.current.Calls+c.late.Calls > 0 {
			counts = append(counts, RolloutCount{c.id, c.step, c.current, c.late})
			c.current, c.late = Tally{}, Tally{}
		}
		c.mu.Unlock()
	}
	return counts
}
