package types

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxAttempts = 1000

// TopicName is the name of the topic, or empty if there is none or it is malformed.
func (d *Destination) TopicName() string {
	name, _, _ := d.topic()
	return name
}

func (d *Destination) topic() (name, queueType string, wellFormed bool) {
	if d.Topic == nil || len(d.Topic.Raw) == 0 || json.Unmarshal(d.Topic.Raw, &name) == nil {
		return name, "", true
	}
	var object struct {
		Topic     string `json:"topic"`
		QueueType string `json:"messageQueueType"`
	}
	err := json.Unmarshal(d.Topic.Raw, &object)
	return object.Topic, object.QueueType, err == nil && (object.Topic != "" || string(d.Topic.Raw) == "{}")
}

func (c *checker) invocation(at *field.Path, i *Invocation) {
	retry := at.Child("retry")
	if i.Retry.MaxAttempts != nil {
		c.between(retry.Child("maxAttempts"), *i.Retry.MaxAttempts, 1, maxAttempts)
	}
	base, limit := i.Retry.BackoffBase, i.Retry.BackoffCap
	c.span(retry.Child("backoffBase"), base)
	c.span(retry.Child("backoffCap"), limit)
	if base != nil && limit != nil && limit.Duration > 0 && limit.Duration < base.Duration {
		c.invalid(retry.Child("backoffCap"), limit.Duration.String(), "must not be less than backoffBase")
	}
	c.span(at.Child("maxAge"), i.MaxAge)
	c.destination(at.Child("onSuccess"), i.OnSuccess)
	c.destination(at.Child("onFailure"), i.OnFailure)
}

func (c *checker) span(at *field.Path, span *metav1.Duration) {
	if span != nil && span.Duration < 0 {
		c.invalid(at, span.Duration.String(), "must not be negative")
	}
}

func (c *checker) destination(at *field.Path, d *Destination) {
	if d == nil {
		return
	}
	switch topic, queueType, wellFormed := d.topic(); {
	case !wellFormed:
		c.invalid(at.Child("topic"), string(d.Topic.Raw), `must be the name of a topic, or an object with one in "topic"`)
	case d.Function != nil && topic != "":
		c.forbid(at, "give a function or a topic, not both")
	case d.Function != nil:
		c.singleFunction(at.Child("function"), d.Function)
	default:
		c.topic(at.Child("topic"), topic)
		oneOf(c, at.Child("topic", "messageQueueType"), queueType, "nats-jetstream", "statestore")
	}
}
