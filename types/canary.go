package types

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CanaryConfig moves a route's weight from one function to another, step by step.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=canarycfg,categories=fission
// +kubebuilder:printcolumn:name=Route,type=string,JSONPath=`.spec.trigger`
// +kubebuilder:printcolumn:name=Old,type=string,JSONPath=`.spec.oldfunction`
// +kubebuilder:printcolumn:name=New,type=string,JSONPath=`.spec.newfunction`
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
	Trigger         string `json:"trigger"`
	NewFunction     string `json:"newfunction"`
	OldFunction     string `json:"oldfunction"`
	WeightIncrement int    `json:"weightincrement,omitempty"`
	// Duration is the time between steps, such as "2m".
	Duration string `json:"duration,omitempty"`
	// FailureThreshold is the percentage of failures above which the rollout is undone.
	FailureThreshold int `json:"failurethreshold,omitempty"`
	// FailureType is empty or "status-code".
	FailureType string `json:"failureType,omitempty"`
}

// CanaryConfigStatus is how the rollout stands.
type CanaryConfigStatus struct {
	Status `json:",inline"`
	// Phase is pending, succeeded, failed or aborted.
	Phase string `json:"status,omitempty"`
}

// Observed implements [Resource].
func (k *CanaryConfig) Observed() *Status { return &k.Status.Status }

// Validate implements [Resource].
func (k *CanaryConfig) Validate() field.ErrorList {
	c, spec := check(k)
	c.name(spec.Child("trigger"), k.Spec.Trigger)
	c.name(spec.Child("newfunction"), k.Spec.NewFunction)
	c.name(spec.Child("oldfunction"), k.Spec.OldFunction)
	c.between(spec.Child("weightincrement"), k.Spec.WeightIncrement, 0, 100)
	c.between(spec.Child("failurethreshold"), k.Spec.FailureThreshold, 0, 100)
	oneOf(c, spec.Child("failureType"), k.Spec.FailureType, "status-code")
	if step, err := time.ParseDuration(k.Spec.Duration); k.Spec.Duration != "" && (err != nil || step <= 0) {
		c.invalid(spec.Child("duration"), k.Spec.Duration, "must be a duration, such as 2m")
	}
	return c.errs
}
