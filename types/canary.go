package types

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CanaryConfig moves a route's calls from one function or version to another, step by step, and
// back if too many fail.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=canarycfg,categories=fission
// +kubebuilder:printcolumn:name=Route,type=string,JSONPath=`.spec.trigger`
// +kubebuilder:printcolumn:name=Old,type=string,JSONPath=`.spec.oldfunction`
// +kubebuilder:printcolumn:name=New,type=string,JSONPath=`.spec.newfunction`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name=Weight,type=integer,JSONPath=`.status.rollout.weight`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type CanaryConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              CanaryConfigSpec   `json:"spec"`
	Status            CanaryConfigStatus `json:"status,omitzero"`
}

// CanaryConfigSpec is the plan of a rollout.
type CanaryConfigSpec struct {
	// Trigger names an HTTP trigger. If that refers to an alias, NewFunction and OldFunction name versions.
	Trigger     string `json:"trigger"`
	NewFunction string `json:"newfunction"`
	OldFunction string `json:"oldfunction"`
	// WeightIncrement is the percentage of calls that each step moves.
	WeightIncrement int `json:"weightincrement,omitempty"`
	// Duration is the time between steps, such as "2m".
	Duration string `json:"duration,omitempty"`
	// FailureThreshold is the percentage of failures above which the rollout is undone. It has no
	// default: 0 allows no failure.
	FailureThreshold int `json:"failurethreshold,omitempty"`
	// FailureType is empty or "status-code".
	FailureType string `json:"failureType,omitempty"`
}

// Increment is the percentage of calls that each step moves.
func (s *CanaryConfigSpec) Increment() int { return cmp.Or(s.WeightIncrement, 20) }

// Interval is the least time between steps.
func (s *CanaryConfigSpec) Interval() time.Duration {
	interval, _ := time.ParseDuration(s.Duration) // Validate refuses all that fails but the empty string.
	return cmp.Or(interval, 2*time.Minute)
}

// CanaryConfigStatus is how the rollout stands.
type CanaryConfigStatus struct {
	Status `json:",inline"`
	// Phase is pending, succeeded, failed or aborted.
	Phase string `json:"status,omitempty"`
	// Rollout is absent until the rollout begins.
	Rollout *CanaryRollout `json:"rollout,omitempty"`
}

// The phases of a canary. All but the first are final.
const (
	CanaryPending   = "pending"
	CanarySucceeded = "succeeded"
	// CanaryFailed means that all calls have gone back to the old function.
	CanaryFailed = "failed"
	// CanaryAborted means that someone else has changed the route, which was left as they made it.
	CanaryAborted = "aborted"
)

// ConditionSucceeded is a canary's. It is unknown until the rollout ends.
const ConditionSucceeded = "Succeeded"

// Ended reports whether the phase is final.
func (s *CanaryConfigStatus) Ended() bool {
	return s.Phase == CanarySucceeded || s.Phase == CanaryFailed || s.Phase == CanaryAborted
}

// CanaryRollout is all that is needed to go on with a rollout after a restart.
type CanaryRollout struct {
	// Generation is that of the spec when the rollout began, and the three names are from it.
	Generation  int64  `json:"generation"`
	Trigger     string `json:"trigger"`
	NewFunction string `json:"newfunction"`
	OldFunction string `json:"oldfunction"`
	// Alias is set if the weight that moves is an alias's.
	Alias string `json:"alias,omitempty"`

	// Step counts the changes of weight.
	Step      int              `json:"step"`
	StepBegan metav1.MicroTime `json:"stepBegan,omitzero"`
	// Weight is the new function's percentage of the calls that go to either.
	Weight int `json:"weight"`
	// Calls are those of the new function, through the route, that have been counted in this step.
	Calls int64 `json:"calls"`
	// Failures are those of Calls that failed.
	Failures int64 `json:"failures"`
	// LateCalls are those of Calls that began in an earlier step.
	LateCalls int64 `json:"lateCalls,omitempty"`

	// NextWeight is a step that has been decided, and may not have been written to the route yet.
	NextWeight int `json:"nextWeight,omitempty"`
	// Verdict is set once the end has been decided. The phase follows when the route has been written.
	Verdict *CanaryVerdict `json:"verdict,omitempty"`
}

// CanaryVerdict is how a rollout ends, and why.
type CanaryVerdict struct {
	Phase   string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Observed implements [Resource].
func (k *CanaryConfig) Observed() *Status { return &k.Status.Status }

// Validate implements [Resource].
func (k *CanaryConfig) Validate() field.ErrorList {
	c, spec := check(k)
	c.name(spec.Child("trigger"), k.Spec.Trigger)
	c.functionOrVersion(spec.Child("newfunction"), k.Spec.NewFunction)
	c.functionOrVersion(spec.Child("oldfunction"), k.Spec.OldFunction)
	if k.Spec.NewFunction != "" && k.Spec.NewFunction == k.Spec.OldFunction {
		c.invalid(spec.Child("newfunction"), k.Spec.NewFunction, "must differ from oldfunction")
	}
	c.between(spec.Child("weightincrement"), k.Spec.WeightIncrement, 0, 100)
	c.between(spec.Child("failurethreshold"), k.Spec.FailureThreshold, 0, 100)
	oneOf(c, spec.Child("failureType"), k.Spec.FailureType, "status-code")
	if step, err := time.ParseDuration(k.Spec.Duration); k.Spec.Duration != "" && (err != nil || step <= 0) {
		c.invalid(spec.Child("duration"), k.Spec.Duration, "must be a duration, such as 2m")
	}
	return c.errs
}

// functionOrVersion allows for a version's suffix, with which it may be longer than other names.
func (c *checker) functionOrVersion(at *field.Path, name string) {
	if i := strings.LastIndex(name, "-v"); i > 0 && IsVersionName(name[:i], name) && name[i-1] != '-' {
		name = name[:i]
	}
	c.name(at, name)
}
