// Package types holds Fission's resources, with their defaults and validation, and the messages of
// the runtime protocol. The JSON is that of Fission's fission.io/v1, irregular letter case included.
//
// Defaults are never written into an object. Methods such as [FunctionSpec.Timeout] apply them, so
// an object reads back as it was written, whichever way it reached the store.
//
// Kubernetes' custom resource definitions are generated from these types. Their schemas require no
// field, and leave Kubernetes' own larger types open: what is valid is for Validate to say.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=fission.io
// +versionName=v1
package types

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// APIVersion is the group and version of every resource.
const APIVersion = "fission.io/v1"

// AnnotationUnreadable marks an object that Kubernetes holds with a spec that does not fit its type,
// and gives the cause. Such an object lacks the fields at fault, and is not valid. The annotation is
// added on reading, and never stored.
const AnnotationUnreadable = "fission.io/unreadable"

// Object is a pointer to any resource.
//
// +kubebuilder:object:generate=false
type Object interface {
	metav1.Object
	runtime.Object
}

// Resource is an Object of one of the kinds in this package.
//
// +kubebuilder:object:generate=false
type Resource interface {
	Object
	// Validate lists all that is wrong with the object's metadata and spec.
	Validate() field.ErrorList
	// Observed returns the part of the status that all kinds share.
	Observed() *Status
}
