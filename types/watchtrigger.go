package types

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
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
	// Type is a kind, or its plural or short name, in any letter case and perhaps with its API group:
	// pod, or deployments.apps.
	Type string `json:"type"`
	// LabelSelector is the labels that an object must all have.
	LabelSelector     map[string]string `json:"labelselector,omitempty"`
	FunctionReference FunctionReference `json:"functionref"`
}

// KubernetesWatchTriggerStatus says whether the trigger is watching.
type KubernetesWatchTriggerStatus struct {
	Status     `json:",inline"`
	Deliveries `json:",inline"`
}

// Reasons for which a watch trigger is not subscribed.
const (
	// ReasonKindNotFound means that the cluster has no kind of that name.
	ReasonKindNotFound = "KindNotFound"
	// ReasonKindAmbiguous means that several API groups have a kind of that name.
	ReasonKindAmbiguous = "KindAmbiguous"
	// ReasonKindNotWatchable means that the kind is Secret, belongs to no namespace, or has no watch.
	ReasonKindNotWatchable = "KindNotWatchable"
	// ReasonWatchForbidden means that the platform lacks the right to list or watch the kind.
	ReasonWatchForbidden = "WatchForbidden"
	// ReasonClusterRequired means that the kind is not Fission's, and the platform has no cluster.
	ReasonClusterRequired = "ClusterRequired"
	// ReasonWatchFailed means that the objects cannot be read just now.
	ReasonWatchFailed = "WatchFailed"
	// ReasonTooManyObjects means that more objects match than one trigger can follow.
	ReasonTooManyObjects = "TooManyObjects"
	// ReasonDeadLetterRefused means that the watch waits for room to keep an event that has failed.
	ReasonDeadLetterRefused = "DeadLetterRefused"
)

// Observed implements [Resource].
func (t *KubernetesWatchTrigger) Observed() *Status { return &t.Status.Status }

// Validate implements [Resource].
func (t *KubernetesWatchTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	c.sameNamespace(spec.Child("namespace"), t.Spec.Namespace)
	c.watchedKind(spec.Child("type"), t.Spec.Type)
	c.add(metavalidation.ValidateLabels(t.Spec.LabelSelector, spec.Child("labelselector"))...)
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	return c.errs
}

func (c *checker) watchedKind(at *field.Path, kind string) {
	spelling := strings.TrimSuffix(strings.ToLower(kind), ".") // To kubectl, "pods." are those of the core group.
	switch name, group, _ := strings.Cut(spelling, "."); {
	case kind == "":
		c.require(at, kind, "name a kind, such as pod")
	case (name == "secret" || name == "secrets") && slices.Contains([]string{"", "v1", "core"}, group):
		c.forbid(at, "secrets cannot be watched, since the function would be sent their values")
	case len(validation.IsDNS1123Subdomain(spelling)) > 0:
		c.invalid(at, kind, "must be one kind, perhaps with its API group, such as pod or deployments.apps")
	}
}
