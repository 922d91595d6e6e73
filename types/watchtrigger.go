package types

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// KubernetesWatchTrigger calls a function when objects of some kind change.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=kwt,categories=fission
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionref.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Delivered,type=date,JSONPath=`.status.lastDelivery.time`
// +kubebuilder:printcolumn:name=Error,type=string,JSONPath=`.status.lastError.message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type KubernetesWatchTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              KubernetesWatchTriggerSpec   `json:"spec"`
	Status            KubernetesWatchTriggerStatus `json:"status,omitzero"`
}

// KubernetesWatchTriggerSpec says what to watch.
type KubernetesWatchTriggerSpec struct {
	// Namespace is the trigger's own.
	Namespace string `json:"namespace,omitempty"`
	// Type is a kind, such as pod, in any letter case.
	Type              string            `json:"type"`
	LabelSelector     map[string]string `json:"labelselector,omitempty"`
	FunctionReference FunctionReference `json:"functionref"`
}

// KubernetesWatchTriggerStatus says whether the trigger is watching.
type KubernetesWatchTriggerStatus struct {
	Status     `json:",inline"`
	Deliveries `json:",inline"`
}

// Observed implements [Resource].
func (t *KubernetesWatchTrigger) Observed() *Status { return &t.Status.Status }

// Validate implements [Resource].
func (t *KubernetesWatchTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	c.sameNamespace(spec.Child("namespace"), t.Spec.Namespace)
	c.require(spec.Child("type"), t.Spec.Type, "name a kind, such as pod")
	c.add(metavalidation.ValidateLabels(t.Spec.LabelSelector, spec.Child("labelselector"))...)
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	return c.errs
}
