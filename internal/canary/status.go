package canary

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// The reasons that only canaries give.
const (
	reasonProgressing       = "Progressing"
	reasonNoTraffic         = "WaitingForTraffic"
	reasonPromoted          = "Promoted"
	reasonThresholdExceeded = "ThresholdExceeded"
	reasonRouteNotFound     = "RouteNotFound"
	reasonRouteUnfit        = "RouteUnfit"
	reasonRouteBusy         = "RouteBusy"
	reasonRouteChanged      = "RouteChanged"
	reasonWriteFailed       = "WriteFailed"
	reasonSuperseded        = "Superseded"
	reasonEndedElsewhere    = "EndedElsewhere"
)

// describe makes the conditions say how the rollout stands.
func describe(canary *types.CanaryConfig, obstacle *mirror.Problem) {
	status, r := &canary.Status, canary.Status.Rollout
	if !status.Ended() {
		status.Phase = types.CanaryPending
	}
	ready, succeeded, news := metav1.ConditionTrue, metav1.ConditionUnknown, obstacle
	switch {
	case obstacle != nil:
		ready = metav1.ConditionFalse
	case r == nil: // The store could not be read.
		return
	case status.Phase == types.CanarySucceeded:
		succeeded, news = metav1.ConditionTrue, ending(r)
	case status.Ended():
		ready, succeeded, news = metav1.ConditionFalse, metav1.ConditionFalse, ending(r)
	case r.Calls == r.LateCalls:
		news = problemf(reasonNoTraffic, "at weight %d%%, waiting for calls to %s through route %q: no traffic is no evidence", r.Weight, r.NewFunction, r.Trigger)
	default:
		news = problemf(reasonProgressing, "at weight %d%%, watching the calls to %s for %v", r.Weight, r.NewFunction, canary.Spec.Interval())
	}
	status.ObservedGeneration = canary.Generation
	set := func(conditionType string, value metav1.ConditionStatus) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Status: value, ObservedGeneration: canary.Generation,
			Reason: news.Reason, Message: strings.ToValidUTF8(news.Message, "\ufffd"),
		})
	}
	set(types.ConditionReady, ready)
	set(types.ConditionSucceeded, succeeded)
}

func ending(r *types.CanaryRollout) *mirror.Problem {
	switch v := r.Verdict; v.Phase {
	case types.CanarySucceeded:
		return problemf(v.Reason, "moved all calls to %s: %s", r.NewFunction, v.Message)
	case types.CanaryFailed:
		return problemf(v.Reason, "rolled back to %s: %s", r.OldFunction, v.Message)
	default:
		return problemf(v.Reason, "stopped, and left the weights as they are: %s", v.Message)
	}
}

// stuck returns a copy of a canary that says why its orders have not been carried out.
func stuck(canary *types.CanaryConfig, err error) *types.CanaryConfig {
	canary = canary.DeepCopy()
	what := fmt.Sprintf("move to weight %d%%", canary.Status.Rollout.NextWeight)
	if v := canary.Status.Rollout.Verdict; v != nil && v.Phase == types.CanaryFailed {
		what = "roll back"
	} else if v != nil {
		what = "finish"
	}
	describe(canary, problemf(reasonWriteFailed, "cannot %s, and keeps trying: %v", what, err))
	return canary
}
