package timer

import (
	"time"

	"example.com/fission-bundle/types"
)

const (
	renewInterval = 4 * time.Second
	// claimLifetime is how long a claim must be seen unrenewed for its timer to count as dead.
	claimLifetime = 15 * time.Second
)

// vigil knows, by claim, since when each run has looked the same. It goes by elapsed time, so neither
// a jump of the clock nor a difference between machines makes a live timer seem dead.
type vigil map[string]sighting

type sighting struct {
	renewals int
	since    time.Time
}

// observe returns the vigil over the runs that a ledger has now.
func (v vigil) observe(runs []types.TimerRun) vigil {
	current := make(vigil, len(runs))
	for _, run := range runs {
		seen, known := v[run.Claim]
		if !known || seen.renewals != run.Renewals {
			seen = sighting{run.Renewals, time.Now()}
		}
		current[run.Claim] = seen
	}
	return current
}

func (v vigil) lapsed(run types.TimerRun) bool {
	return time.Since(v[run.Claim].since) >= claimLifetime
}
