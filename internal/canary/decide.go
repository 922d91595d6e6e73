package canary

import (
	"context"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// moment is when a decision is made.
type moment struct {
	now time.Time
	// gathered is false while routers may still hold counts from before this controller's term.
	gathered bool
}

// decision is the making of a canary's next status.
type decision struct {
	moment
	from   source
	canary *types.CanaryConfig
}

// decide returns a copy of a canary that has no orders, with its next status. It writes nothing.
func decide(ctx context.Context, from source, canary *types.CanaryConfig, at moment) (*types.CanaryConfig, error) {
	d := decision{at, from, canary.DeepCopy()}
	status := &d.canary.Status
	if status.Ended() && isSuperseded(d.canary) {
		status.Phase, status.Rollout = types.CanaryPending, nil
	}
	var obstacle *mirror.Problem
	var err error
	switch invalid := mirror.Invalid(d.canary); {
	case status.Ended():
		d.keepEnded()
	case isSuperseded(d.canary):
		conclude(status.Rollout, types.CanaryFailed, problemf(reasonSuperseded, "the canary now names another route or other functions"))
	case invalid != nil:
		obstacle = invalid
	case status.Rollout == nil:
		obstacle, err = d.begin(ctx)
	default:
		obstacle, err = d.proceed(ctx)
	}
	if !hasOrders(d.canary) { // Else whoever waits for the status waits until they are carried out.
		describe(d.canary, obstacle)
	}
	return d.canary, err
}

func newRollout(canary *types.CanaryConfig) *types.CanaryRollout {
	spec := &canary.Spec
	return &types.CanaryRollout{Generation: canary.Generation, Trigger: spec.Trigger, NewFunction: spec.NewFunction, OldFunction: spec.OldFunction}
}

// isSuperseded reports whether the spec asks for another rollout than the one in the status.
func isSuperseded(canary *types.CanaryConfig) bool {
	r, spec := canary.Status.Rollout, &canary.Spec
	return r != nil && (r.Trigger != spec.Trigger || r.NewFunction != spec.NewFunction || r.OldFunction != spec.OldFunction)
}

// keepEnded fills in the status of a rollout that Fission's controller has ended.
func (d decision) keepEnded() {
	status := &d.canary.Status
	if status.Rollout == nil {
		if status.Rollout = newRollout(d.canary); status.Phase == types.CanarySucceeded {
			status.Rollout.Weight = 100
		}
	}
	if status.Rollout.Verdict == nil {
		conclude(status.Rollout, status.Phase, problemf(reasonEndedElsewhere, "another controller has ended this rollout"))
	}
}

// begin starts from the weight that the new function has, unless there is an obstacle.
func (d decision) begin(ctx context.Context) (*mirror.Problem, error) {
	r := newRollout(d.canary)
	route, err := d.from.route(ctx, d.key(r.Trigger))
	if route == nil {
		return noRoute(r), err
	}
	r.Alias = route.Spec.FunctionReference.Alias
	if obstacle, err := d.rival(ctx, r); obstacle != nil || err != nil {
		return obstacle, err
	}
	_, weight, obstacle, err := d.survey(ctx, r)
	if obstacle != nil || err != nil {
		return obstacle, err
	}
	for _, name := range []string{r.OldFunction, r.NewFunction} {
		if obstacle, err := d.absence(ctx, r, name); obstacle != nil || err != nil {
			return obstacle, err
		}
	}
	if r.Weight, r.StepBegan = weight, stamp(d.now); weight == 0 {
		r.NextWeight = d.canary.Spec.Increment()
	}
	d.canary.Status.Phase, d.canary.Status.Rollout = types.CanaryPending, r
	return nil, nil
}

// proceed checks that the rollout still has its route and its functions, and judges its step.
func (d decision) proceed(ctx context.Context) (*mirror.Problem, error) {
	r := d.canary.Status.Rollout
	s, weight, change, err := d.survey(ctx, r)
	if err != nil {
		return nil, err
	}
	if change == nil && weight != r.Weight {
		change = reweighed(s, r, weight)
	}
	if change != nil {
		abort(d.canary, change)
		return nil, nil
	}
	// With nothing to roll back to, it can only wait.
	if obstacle, err := d.absence(ctx, r, r.OldFunction); obstacle != nil || err != nil {
		return obstacle, err
	}
	gone, err := d.absence(ctx, r, r.NewFunction)
	if gone != nil {
		conclude(r, types.CanaryFailed, problemf(gone.Reason, "%s was deleted at weight %d%%", r.NewFunction, r.Weight))
	} else {
		judge(&d.canary.Spec, r, d.moment)
	}
	return nil, err
}

// survey finds what the rollout moves, and the weight that it has now.
func (d decision) survey(ctx context.Context, r *types.CanaryRollout) (s split, weight int, problem *mirror.Problem, err error) {
	route, err := d.from.route(ctx, d.key(r.Trigger))
	switch {
	case route == nil:
		return nil, 0, noRoute(r), err
	case route.Spec.InvocationMode == "async":
		return nil, 0, problemf(types.ReasonUnsupported, "route %q queues its calls, and a canary judges only synchronous ones", r.Trigger), nil
	case r.Alias == "":
		s = routeSplit{route, r}
	case r.Alias != route.Spec.FunctionReference.Alias:
		return nil, 0, problemf(reasonRouteChanged, "route %q no longer refers to alias %q", r.Trigger, r.Alias), nil
	default:
		if s, problem, err = findSplit(ctx, d.from, d.canary.Namespace, r); s == nil {
			return nil, 0, problem, err
		}
	}
	weight, problem = s.weight()
	return s, weight, problem, nil
}

// rival is the problem that another rollout is under way on the route or the alias, or nil.
func (d decision) rival(ctx context.Context, r *types.CanaryRollout) (*mirror.Problem, error) {
	others, err := d.from.canariesOf(ctx, d.canary.Namespace)
	for _, other := range others {
		theirs := other.Status.Rollout
		if other.Name == d.canary.Name || theirs == nil || other.Status.Ended() {
			continue
		}
		if theirs.Trigger == r.Trigger || r.Alias != "" && theirs.Alias == r.Alias {
			return problemf(reasonRouteBusy, "canary %q is moving the calls of route %q; this one begins when that ends or is deleted", other.Name, r.Trigger), nil
		}
	}
	return nil, err
}

// absence is the problem that a function or a version does not exist, or nil.
func (d decision) absence(ctx context.Context, r *types.CanaryRollout, name string) (*mirror.Problem, error) {
	if r.Alias != "" {
		if version, err := d.from.version(ctx, d.key(name)); version != nil || err != nil {
			return nil, err
		}
		return problemf(types.ReasonVersionNotFound, "version %q does not exist", name), nil
	}
	if fn, err := d.from.function(ctx, d.key(name)); fn != nil || err != nil {
		return nil, err
	}
	return problemf(types.ReasonFunctionNotFound, "function %q does not exist", name), nil
}

func (d decision) key(name string) mirror.Key {
	return mirror.Key{Namespace: d.canary.Namespace, Name: name}
}

// judge orders the next step or the end, if the calls so far warrant either.
func judge(spec *types.CanaryConfigSpec, r *types.CanaryRollout, at moment) {
	over := at.gathered && at.now.Sub(r.StepBegan.Time) >= spec.Interval()
	tooMany := 100*r.Failures > int64(spec.FailureThreshold)*r.Calls
	switch {
	case tooMany && (over || isPlain(r.Calls, r.Failures, spec.FailureThreshold)):
		conclude(r, types.CanaryFailed, problemf(reasonThresholdExceeded, "%s, above the threshold of %d%%", evidence(r), spec.FailureThreshold))
	case !over || r.Calls == r.LateCalls:
	case r.Weight < 100:
		r.NextWeight = min(r.Weight+spec.Increment(), 100)
	default:
		conclude(r, types.CanarySucceeded, problemf(reasonPromoted, "%s, within the threshold of %d%%", evidence(r), spec.FailureThreshold))
	}
}

// isPlain reports whether a function that fails no more than the threshold allows would fail so often
// less than once in 8,000 tries, which is e to the 9th. It uses Chernoff's bound.
func isPlain(calls, failures int64, threshold int) bool {
	surprise := func(seen int64, percent int) float64 {
		if seen == 0 {
			return 0
		}
		return float64(seen) * math.Log(100*float64(seen)/float64(calls*int64(percent)))
	}
	return threshold == 0 || surprise(failures, threshold)+surprise(calls-failures, 100-threshold) > 9
}

func evidence(r *types.CanaryRollout) string {
	return fmt.Sprintf("%d of %d calls to %s failed at weight %d%%", r.Failures, r.Calls, r.NewFunction, r.Weight)
}

func conclude(r *types.CanaryRollout, phase string, why *mirror.Problem) {
	r.NextWeight, r.Verdict = 0, &types.CanaryVerdict{Phase: phase, Reason: why.Reason, Message: why.Message}
}

// abort ends a rollout with no further write to its route.
func abort(canary *types.CanaryConfig, why *mirror.Problem) {
	conclude(canary.Status.Rollout, types.CanaryAborted, why)
	canary.Status.Phase = types.CanaryAborted
}

func reweighed(s split, r *types.CanaryRollout, weight int) *mirror.Problem {
	return problemf(reasonRouteChanged, "someone else changed the weight of %s in %v from %d%% to %d%%", r.NewFunction, s, r.Weight, weight)
}

// stamp has the precision that is stored.
func stamp(t time.Time) metav1.MicroTime { return metav1.NewMicroTime(t.Truncate(time.Microsecond)) }
