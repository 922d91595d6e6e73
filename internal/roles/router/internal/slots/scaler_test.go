package slots

import (
	"math/rand/v2"
	"testing"
	"time"
)

// simulation is a number of callers that each repeat a request, on a machine that starts two
// instances every 100 ms. Each instance has one slot.
type simulation struct {
	callers int
	// rate is the requests finished in a second, with that many slots, that long after the start.
	rate func(slots int, age time.Duration) float64
	// lulls is the time between moments with an empty queue, if there are any.
	lulls time.Duration
}

// run returns the slots held at the end, and the most that were ever held.
func (sim simulation) run(duration time.Duration) (slots, peak int) {
	var s scaler
	var finished float64
	var silence time.Duration
	slots, peak = 1, 1
	for age := reviewInterval; age <= duration; age += reviewInterval {
		before := int(finished)
		finished += sim.rate(slots, age) * reviewInterval.Seconds()
		if silence += reviewInterval; int(finished) > before {
			silence = 0
		}
		s.paused = sim.lulls > 0 && age%sim.lulls == 0
		goal := s.review(time.Unix(0, 0).Add(age), load{leases: slots, slots: slots, demand: sim.callers, finished: int(finished), silence: silence})
		slots = min(goal, peak) // Instances that were given back are still loaded.
		if age%(100*time.Millisecond) == 0 {
			slots = min(goal, slots+2)
		}
		peak = max(peak, slots)
	}
	return slots, peak
}

func TestTheScalerAddsSlotsOnlyWhileTheyHelp(t *testing.T) {
	onCores := func(cores int, each float64) func(int, time.Duration) float64 {
		return func(slots int, _ time.Duration) float64 { return each * float64(min(slots, cores)) }
	}
	noise := rand.New(rand.NewPCG(1, 2))
	for name, test := range map[string]struct {
		simulation
		within         time.Duration
		least, highest int
	}{
		"quick, on two cores":   {simulation{500, onCores(2, 4000), 0}, time.Minute, 2, 8},
		"quick, in bursts":      {simulation{500, onCores(2, 4000), 600 * time.Millisecond}, time.Minute, 2, 8},
		"waiting, in bursts":    {simulation{50, onCores(1000, 50), 600 * time.Millisecond}, 20 * time.Second, 50, 50},
		"quick, on sixteen":     {simulation{500, onCores(16, 4000), 0}, 10 * time.Second, 16, 32},
		"50 ms of work":         {simulation{500, onCores(2, 20), 0}, time.Minute, 2, 8},
		"waiting 20 ms":         {simulation{50, onCores(1000, 50), 0}, 10 * time.Second, 50, 50},
		"waiting for good":      {simulation{50, onCores(0, 0), 0}, 3 * time.Second, 50, 50},
		"no more than they ask": {simulation{3, onCores(0, 0), 0}, time.Minute, 3, 3},
		"quick, and warming up": {simulation{500, func(_ int, age time.Duration) float64 {
			return 8000 * min(1, 0.1+age.Seconds()/3)
		}, 0}, time.Minute, 2, 8},
		"quick, on a noisy machine": {simulation{500, func(int, time.Duration) float64 {
			return 16000 * noise.Float64()
		}, 0}, time.Minute, 2, 8},
	} {
		if slots, peak := test.run(test.within); slots < test.least || peak > test.highest {
			t.Errorf("%s: %d slots at the end and %d at most; want from %d to %d", name, slots, peak, test.least, test.highest)
		}
	}
}

// On a cluster instances come one at a time, and take much of the processor while they start.
func TestATrialIsJudgedOnlyWhenAllItsInstancesHaveCome(t *testing.T) {
	var s scaler
	var age time.Duration
	finished := 0
	for _, step := range []struct{ slots, rate int }{{2, 100}, {2, 50}, {3, 200}} {
		goal := 0
		for range time.Second / reviewInterval {
			age, finished = age+reviewInterval, finished+step.rate/int(time.Second/reviewInterval)
			goal = s.review(time.Unix(0, 0).Add(age), load{leases: step.slots, slots: step.slots, routers: 2, demand: 500, finished: finished})
		}
		if goal != 4 {
			t.Errorf("with %d slots finishing %d a second, it wants %d", step.slots, step.rate, goal)
		}
	}
}
