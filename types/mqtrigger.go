package types

import (
	"slices"
	"strings"
	"unicode"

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
	// Concurrency is the most calls at once from each replica of the mqt role: 4 unless set. With 1,
	// messages are handled one at a time and in order, however many replicas there are.
	Concurrency int `json:"concurrency,omitempty"`
	// FromBeginning makes a new trigger start with all that its topic holds, not at its end.
	FromBeginning bool `json:"fromBeginning,omitempty"`
	// Kind is fission or keda, and changes nothing. Of KEDA's fields, which follow, only Metadata and
	// Secret have an effect: they locate a broker of the user's own.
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
	const maxConcurrency = 256
	c, spec := check(t)
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	c.require(spec.Child("topic"), t.Spec.Topic, "")
	if t.Spec.Metadata["stream"] == "" {
		c.topic(spec.Child("topic"), t.Spec.Topic)
	} else if !isTopic(strings.NewReplacer("*", "_", ">", "_").Replace(t.Spec.Topic)) {
		c.invalid(spec.Child("topic"), t.Spec.Topic, topicRule+", and the wildcards * and >")
	}
	c.outlet(spec.Child("respTopic"), t.Spec.ResponseTopic, t.Spec.Topic)
	c.outlet(spec.Child("errorTopic"), t.Spec.ErrorTopic, t.Spec.Topic)
	c.count(spec.Child("maxRetries"), t.Spec.MaxRetries)
	c.between(spec.Child("concurrency"), t.Spec.Concurrency, 0, maxConcurrency)
	if strings.ContainsFunc(t.Spec.ContentType, unicode.IsControl) {
		c.invalid(spec.Child("contentType"), t.Spec.ContentType, "must have no control character")
	}
	oneOf(c, spec.Child("mqtkind"), t.Spec.Kind, "fission", "keda")
	if strings.Contains(t.Spec.Metadata["natsServer"], "@") {
		c.forbid(spec.Child("metadata").Key("natsServer"), "must hold no credentials; put them in the trigger's secret")
	}
	return c.errs
}

const topicRule = "must be at most 249 letters, digits, dashes, dots and underscores"

func isTopic(name string) bool { return len(name) <= 249 && strings.Trim(name, wordCharacters) == "" }

func (c *checker) topic(at *field.Path, topic string) {
	if !isTopic(topic) {
		c.invalid(at, topic, topicRule)
	}
}

// outlet checks a topic that a trigger publishes to.
func (c *checker) outlet(at *field.Path, topic, consumed string) {
	c.topic(at, topic)
	if topic != "" && matchesSubject(consumed, topic) {
		c.invalid(at, topic, "must not be a topic that the trigger consumes, or each message would cause another for ever")
	}
}

// matchesSubject knows NATS's wildcards: * for one word, and > for all the rest.
func matchesSubject(pattern, subject string) bool {
	wanted, words := strings.Split(pattern, "."), strings.Split(subject, ".")
	if last := len(wanted) - 1; wanted[last] == ">" && len(words) > last {
		wanted, words = wanted[:last], words[:last]
	}
	return slices.EqualFunc(wanted, words, func(want, word string) bool { return want == "*" || want == word })
}
