package canary

import (
	"maps"
	"sync"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// inbox holds the counts that are not in a status yet.
type inbox struct {
	mu       sync.Mutex
	byCanary map[k8stypes.UID]tallies
}

// tallies are one canary's calls, by where they began.
type tallies map[origin]traffic.Tally

type origin struct {
	generation int64
	step       int
}

// anEarlierStep is the step of calls that a router already knew to be late.
const anEarlierStep = -1

func (ts tallies) add(from origin, more traffic.Tally) {
	sum := ts[from]
	sum.Add(more)
	if ts[from] = sum; sum.Calls <= 0 {
		delete(ts, from)
	}
}

func (in *inbox) add(counts []traffic.RolloutCount) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.byCanary == nil {
		in.byCanary = map[k8stypes.UID]tallies{}
	}
	for _, count := range counts {
		id := count.Rollout
		if in.byCanary[id.Canary] == nil {
			in.byCanary[id.Canary] = tallies{}
		}
		in.byCanary[id.Canary].add(origin{id.Generation, count.Step}, count.Current)
		in.byCanary[id.Canary].add(origin{id.Generation, anEarlierStep}, count.Late)
	}
}

func (in *inbox) peek(canary k8stypes.UID) tallies {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.byCanary[canary])
}

// drop takes out what peek returned, and leaves what has come since.
func (in *inbox) drop(canary k8stypes.UID, saved tallies) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for from, tally := range saved {
		in.byCanary[canary].add(from, traffic.Tally{Calls: -tally.Calls, Failures: -tally.Failures})
	}
}

func (in *inbox) keep(wanted func(canary k8stypes.UID) bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	maps.DeleteFunc(in.byCanary, func(canary k8stypes.UID, _ tallies) bool { return !wanted(canary) })
}

// withCounts returns a copy of a canary, with more calls in its step. Late ones count, or else calls
// that time out never would in a short step.
func withCounts(canary *types.CanaryConfig, counts tallies) *types.CanaryConfig {
	canary = canary.DeepCopy()
	r := canary.Status.Rollout
	for from, tally := range counts {
		if r == nil || r.Verdict != nil || from.generation != r.Generation {
			continue
		}
		r.Calls += tally.Calls
		r.Failures += tally.Failures
		if from.step != r.Step {
			r.LateCalls += tally.Calls
		}
	}
	return canary
}
