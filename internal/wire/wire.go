// Package wire holds what the apiserver and its clients agree on beyond the resources themselves.
package wire

import (
	"encoding/json"
	"net/url"

	"k8s.io/apimachinery/pkg/watch"
)

const (
	// HeaderResourceVersion carries a list's version, since Fission's lists are bare arrays.
	HeaderResourceVersion = "X-Fission-Resource-Version"
	// HeaderReason carries an error's Kubernetes reason, since Fission's errors are plain text.
	HeaderReason = "X-Fission-Error-Reason"
	// HeaderCallerAuthorization carries the Authorization header meant for a function past the
	// listeners that need that header for the platform's token.
	HeaderCallerAuthorization = "X-Fission-Caller-Authorization"
	// HeaderInvokeMode asks, with the value async, for a call to be queued.
	HeaderInvokeMode = "X-Fission-Invoke-Mode"
	// PreferObject is the Prefer header that asks a write to answer with the object, not its metadata.
	PreferObject = "return=representation"
)

// Headers that every trigger sends, and that no other caller can.
const (
	// HeaderDeliveryID is the same each time that one message, scheduled time, event or queued call is delivered.
	HeaderDeliveryID = "X-Fission-Delivery-Id"
	// HeaderDeliveryAttempt is 1, and one more after each of the function's failures.
	HeaderDeliveryAttempt = "X-Fission-Delivery-Attempt"
)

// Paths below which functions are called by name.
const (
	// InvokePath is followed by /NAMESPACE/NAME. The apiserver relays it to a router's internal listener.
	InvokePath = "/v2/invoke"
	// FunctionPath is Fission's, in which the default namespace is left out.
	FunctionPath = "/fission-function"
)

// Event is one line of a watch. The object of an ERROR is a Kubernetes Status.
type Event struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// InstanceFilter selects instances. An empty field selects all.
type InstanceFilter struct {
	Namespace   string
	Environment string
	Function    string
}

// Query is the filter as it goes in a URL.
func (f InstanceFilter) Query() url.Values {
	return url.Values{"namespace": {f.Namespace}, "environment": {f.Environment}, "function": {f.Function}}
}

// ParseInstanceFilter undoes [InstanceFilter.Query].
func ParseInstanceFilter(query url.Values) InstanceFilter {
	return InstanceFilter{Namespace: query.Get("namespace"), Environment: query.Get("environment"), Function: query.Get("function")}
}
