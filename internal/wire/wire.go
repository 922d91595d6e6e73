// Package wire holds what the apiserver and its clients agree on beyond the resources themselves.
package wire

import (
	"encoding/json"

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
	// PreferObject, in a Prefer header, asks a write to answer with the object, not its metadata.
	PreferObject = "return=representation"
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
