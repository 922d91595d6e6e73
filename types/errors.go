package types

// InvocationError is the JSON body of a reply that the platform gave in a function's place.
// Such a reply also carries [HeaderComponent].
//
// +kubebuilder:object:generate=false
type InvocationError struct {
	// Component is the part at fault: router, executor, fetcher, function or timeout.
	Component string `json:"component"`
	// Reason is a fixed word, such as function_timeout, for programs to act on.
	Reason string `json:"reason"`
	// Message is the cause and the remedy, for people.
	Message   string `json:"message,omitempty"`
	RequestID string `json:"requestId"`
	TraceID   string `json:"traceId,omitempty"`
}

// Error returns the reason and the message.
func (e *InvocationError) Error() string { return e.Reason + ": " + e.Message }

// Headers of the router's replies, in the spelling that net/http uses for keys.
const (
	// HeaderRequestID identifies a request, to the function and to the caller.
	HeaderRequestID = "X-Fission-Request-Id"
	// HeaderComponent marks a failure as the platform's report, not the function's reply.
	HeaderComponent = "X-Fission-Component"
)
