package types

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Environment is a language: how to run its functions, and how to build them.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=env,categories=fission
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.spec.runtime.image`
// +kubebuilder:printcolumn:name=Poolsize,type=integer,JSONPath=`.spec.poolsize`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Environment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              EnvironmentSpec `json:"spec"`
	Status            Status          `json:"status,omitzero"`
}

// EnvironmentSpec describes a runtime, its builder and its warm pool.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.version) || has(self.version) && self.version == oldSelf.version",fieldPath=".version",message="cannot be changed; create another environment"
type EnvironmentSpec struct {
	// Version is that of the runtime protocol, 1 to 3. It cannot be changed.
	Version int     `json:"version"`
	Runtime Runtime `json:"runtime"`
	Builder Builder `json:"builder,omitzero"`
	// AllowedFunctionsPerContainer is "single" or "infinite", which runs as "single".
	AllowedFunctionsPerContainer string `json:"allowedFunctionsPerContainer,omitempty"`
	AllowAccessToExternalNetwork bool   `json:"allowAccessToExternalNetwork,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// Poolsize is the number of warm instances. See [EnvironmentSpec.WarmInstances].
	Poolsize int `json:"poolsize,omitempty"`
	// TerminationGracePeriod is in seconds. See [EnvironmentSpec.GracePeriod].
	TerminationGracePeriod *int64 `json:"terminationGracePeriod,omitempty"`
	// KeepArchive hands a zip to the runtime as it is.
	KeepArchive     bool   `json:"keeparchive,omitempty"`
	ImagePullSecret string `json:"imagepullsecret,omitempty"`
}

// Runtime is the program that loads and serves functions.
type Runtime struct {
	Image string `json:"image"`
	// Container holds, among other settings, the runtime's variables.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Container *corev1.Container `json:"container,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`
}

// Builder is the program that turns source archives into deployments.
type Builder struct {
	Image   string `json:"image,omitempty"`
	Command string `json:"command,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Container *corev1.Container `json:"container,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`
}

// EnvironmentReference names an environment in the namespace of the object that holds it.
type EnvironmentReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// WarmInstances is the size of the pool: Poolsize at version 3, and always 3 before.
func (s *EnvironmentSpec) WarmInstances() int {
	if s.Version < 3 {
		return 3
	}
	return s.Poolsize
}

// GracePeriod is how long an instance may take to exit once told to: 90 seconds unless set.
func (s *EnvironmentSpec) GracePeriod() time.Duration {
	if s.TerminationGracePeriod == nil {
		return 90 * time.Second
	}
	return time.Duration(*s.TerminationGracePeriod) * time.Second
}

// Observed implements [Resource].
func (e *Environment) Observed() *Status { return &e.Status }

// Validate implements [Resource].
func (e *Environment) Validate() field.ErrorList {
	c, spec := check(e)
	c.between(spec.Child("version"), e.Spec.Version, 1, 3)
	c.require(spec.Child("runtime", "image"), e.Spec.Runtime.Image, "name a runtime, such as node or python")
	c.count(spec.Child("poolsize"), e.Spec.Poolsize)
	oneOf(c, spec.Child("allowedFunctionsPerContainer"), e.Spec.AllowedFunctionsPerContainer, "single", "infinite")
	if grace := e.Spec.TerminationGracePeriod; grace != nil {
		c.count(spec.Child("terminationGracePeriod"), int(*grace))
	}
	c.resources(spec.Child("resources"), e.Spec.Resources)
	c.container(spec.Child("runtime", "container"), e.Spec.Runtime.Container)
	c.podSpec(spec.Child("runtime", "podspec"), e.Spec.Runtime.PodSpec)
	c.container(spec.Child("builder", "container"), e.Spec.Builder.Container)
	c.podSpec(spec.Child("builder", "podspec"), e.Spec.Builder.PodSpec)
	return c.errs
}

// ValidateUpdate lists the changes from old that are not allowed.
func (e *Environment) ValidateUpdate(old *Environment) field.ErrorList {
	if e.Spec.Version == old.Spec.Version {
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("spec", "version"), e.Spec.Version,
		"cannot be changed; create another environment")}
}
