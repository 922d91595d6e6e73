package types

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FunctionLoadRequest asks a runtime to load a function: it is the body of POST /v2/specialize.
// It belongs to the runtime protocol, and is no part of any resource.
//
// +kubebuilder:object:generate=false
type FunctionLoadRequest struct {
	// FilePath is the absolute path of the code: a directory, or a file with no extension.
	FilePath string `json:"filepath"`
	// FunctionName is the entry point. It may be empty.
	FunctionName string `json:"functionName"`
	// URL is always empty.
	URL              string             `json:"url"`
	FunctionMetadata *metav1.ObjectMeta `json:"FunctionMetadata"`
	EnvVersion       int                `json:"envVersion"`
	// Variables are the function's own, to be set before its code loads. Fission's runtimes ignore them.
	Variables map[string]string `json:"variables,omitempty"`
}
