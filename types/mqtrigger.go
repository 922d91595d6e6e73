package types

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MessageQueueTrigger calls a function for each message on a topic.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=mqt,categories=fission
// +kubebuilder:printcolumn:name=Topic,type=string,JSONPath=`.spec.topic`
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionref.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Delivered,type=date,JSONPath=`.status.lastDelivery.time`
// +kubebuilder:printcolumn:name=Error,type=string,JSONPath=`.status.lastError.message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type MessageQueueTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              MessageQueueTriggerSpec   `json:"spec"`
	Status            MessageQueueTriggerStatus `json:"status,omitzero"`
}

// MessageQueueTriggerSpec says where messages come from, and where replies and failures go.
type MessageQueueTriggerSpec struct {
	FunctionReference FunctionReference `json:"functionref"`
	MessageQueueType  string            `json:"messageQueueType,omitempty"`
	Topic             string            `json:"topic"`
	ResponseTopic     string            `json:"respTopic,omitempty"`
	ErrorTopic        string            `json:"errorTopic,omitempty"`
	MaxRetries        int               `json:"maxRetries,omitempty"`
	ContentType       string            `json:"contentType,omitempty"`
	// Kind is fission or keda. The fields after it are KEDA's.
	Kind            string            `json:"mqtkind,omitempty"`
	PollingInterval *int32            `json:"pollingInterval,omitempty"`
	CooldownPeriod  *int32            `json:"cooldownPeriod,omitempty"`
	MinReplicaCount *int32            `json:"minReplicaCount,omitempty"`
	MaxReplicaCount *int32            `json:"maxReplicaCount,omitempty"`
	Metadata        map[string]string `json:"metadata,omitempty"`
	Secret          string            `json:"secret,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`
}

// MessageQueueTriggerStatus says whether the trigger delivers.
type MessageQueueTriggerStatus struct {
	Status     `json:",inline"`
	Deliveries `json:",inline"`
}

// Observed implements [Resource].
func (t *MessageQueueTrigger) Observed() *Status { return &t.Status.Status }

// Validate implements [Resource].
func (t *MessageQueueTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	c.require(spec.Child("topic"), t.Spec.Topic, "")
	c.topic(spec.Child("topic"), t.Spec.Topic)
	c.topic(spec.Child("respTopic"), t.Spec.ResponseTopic)
	c.topic(spec.Child("errorTopic"), t.Spec.ErrorTopic)
	c.count(spec.Child("maxRetries"), t.Spec.MaxRetries)
	oneOf(c, spec.Child("mqtkind"), t.Spec.Kind, "fission", "keda")
	return c.errs
}

func (c *checker) topic(at *field.Path, topic string) {
	if len(topic) > 249 || strings.Trim(topic, wordCharacters) != "" {
		c.invalid(at, topic, "must be at most 249 letters, digits, dashes, dots and underscores")
	}
}
