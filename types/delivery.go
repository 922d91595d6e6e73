package types

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Deliveries is what the status of a time, message queue or watch trigger says of its calls. It may
// be a second behind.
type Deliveries struct {
	// LastDelivery is the latest call that the function answered with success.
	LastDelivery *Delivery `json:"lastDelivery,omitempty"`
	// LastError is the latest that failed. It stays after later ones succeed.
	LastError *Delivery `json:"lastError,omitempty"`
}

// Delivery is one attempt by a trigger to call its function.
type Delivery struct {
	Time metav1.Time `json:"time"`
	// ID is what the function is sent as X-Fission-Delivery-Id.
	ID string `json:"id,omitempty"`
	// StatusCode is that of the reply, if there was one.
	StatusCode int `json:"statusCode,omitempty"`
	// Message is the cause of a failure.
	Message string `json:"message,omitempty"`
}

// Types of condition that say whether a trigger's source works, whatever the state of its function.
const (
	// ConditionScheduled is of a time trigger.
	ConditionScheduled = "Scheduled"
	// ConditionBindingReady is of a message queue trigger.
	ConditionBindingReady = "BindingReady"
	// ConditionSubscribed is of a watch trigger.
	ConditionSubscribed = "Subscribed"
)

// ReasonBrokerUnavailable means that a trigger cannot reach the message broker.
const ReasonBrokerUnavailable = "BrokerUnavailable"
