package canary

import (
	"context"
	"time"

	"example.com/fission-bundle/types"
)

// hasOrders reports whether the status has a decision that may not have reached the route.
func hasOrders(canary *types.CanaryConfig) bool {
	r := canary.Status.Rollout
	return r != nil && !canary.Status.Ended() && (r.NextWeight != 0 || r.Verdict != nil)
}

// carryOut writes a canary's orders to its route or alias, and returns a copy whose status says so.
// Doing that twice is the same as doing it once.
func carryOut(ctx context.Context, store stored, canary *types.CanaryConfig) (*types.CanaryConfig, error) {
	canary = canary.DeepCopy()
	r := canary.Status.Rollout
	s, change, err := findSplit(ctx, store, canary.Namespace, r)
	if err != nil {
		return nil, err
	}
	var weight int
	if s != nil {
		weight, change = s.weight()
	}
	switch {
	case change != nil:
		abort(canary, change)
	case r.Verdict != nil:
		err = finish(ctx, store, canary, s, weight)
	default:
		err = step(ctx, store, canary, s, weight)
	}
	if !isSuperseded(canary) { // Else the next decision is the first that speaks of the present spec.
		describe(canary, nil)
	}
	return canary, err
}

func step(ctx context.Context, store stored, canary *types.CanaryConfig, s split, weight int) error {
	r := canary.Status.Rollout
	switch weight {
	case r.NextWeight:
	case r.Weight:
		if err := s.write(ctx, store.Client, r.NextWeight, false); err != nil {
			return err
		}
	default:
		abort(canary, reweighed(s, r, weight))
		return nil
	}
	r.Step, r.StepBegan, r.Weight, r.NextWeight = r.Step+1, stamp(time.Now()), r.NextWeight, 0
	r.Calls, r.Failures, r.LateCalls = 0, 0, 0
	return nil
}

// finish rolls back from any weight, but does not promote over a change that someone has just made.
func finish(ctx context.Context, store stored, canary *types.CanaryConfig, s split, weight int) error {
	r, final := canary.Status.Rollout, 0
	if r.Verdict.Phase == types.CanarySucceeded {
		if final = 100; weight != final {
			abort(canary, reweighed(s, r, weight))
			return nil
		}
	}
	if err := s.write(ctx, store.Client, final, true); err != nil {
		return err
	}
	canary.Status.Phase, r.Weight = r.Verdict.Phase, final
	return nil
}
