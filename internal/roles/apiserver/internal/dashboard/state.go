package dashboard

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

// state is an object's conditions in a word, and why.
type state struct {
	// Phase is ready, degraded, building, pending or failing.
	Phase   string `json:"phase"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// functionState does not call a function failing for an update that has failed, since it serves on.
func functionState(fn *types.Function) state {
	if lag := versiontext.Lag(fn); lag != nil && lag.Status == metav1.ConditionFalse {
		return state{"degraded", lag.Reason, strings.TrimSpace(lag.Message)}
	}
	return stateOf(fn)
}

func stateOf(object types.Resource) state {
	status := object.Observed()
	because := func(phase string, cause *metav1.Condition) state {
		return state{phase, cause.Reason, strings.TrimSpace(cause.Message)}
	}
	ready := meta.FindStatusCondition(status.Conditions, types.ConditionReady)
	if ready == nil || status.ObservedGeneration < object.GetGeneration() {
		return state{Phase: "pending", Message: "the platform has not taken up its latest change yet"}
	}
	switch ready.Reason {
	case types.ReasonBuildPending, types.ReasonBuildQueued, types.ReasonBuilding:
		return because("building", ready)
	}
	switch ready.Status {
	case metav1.ConditionFalse:
		return because("failing", ready)
	case metav1.ConditionUnknown:
		return because("pending", ready)
	}
	for _, lesser := range []string{types.ConditionInstancesHealthy, types.ConditionIngressReady} {
		if meta.IsStatusConditionFalse(status.Conditions, lesser) {
			return because("degraded", meta.FindStatusCondition(status.Conditions, lesser))
		}
	}
	return state{Phase: "ready"}
}
