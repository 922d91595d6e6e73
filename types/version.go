package types

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// AnnotationDescription is a person's note on a [FunctionVersion].
const AnnotationDescription = "fission.io/description"

// FunctionVersion is a function's spec and code as they once went live. Its spec cannot be changed.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fnver,categories=fission
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionName`
// +kubebuilder:printcolumn:name=Sequence,type=integer,JSONPath=`.spec.sequence`
// +kubebuilder:printcolumn:name=Digest,type=string,JSONPath=`.spec.packageDigest`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type FunctionVersion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              FunctionVersionSpec `json:"spec"`
	// Status is empty: no role reports on a version.
	Status Status `json:"status,omitzero"`
}

// FunctionVersionSpec is all that a version keeps. The environment, secrets and config maps that the
// snapshot names are not part of it: a version runs with them as they are now.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a version cannot be changed; update the function, which makes a new one"
type FunctionVersionSpec struct {
	FunctionName       string       `json:"functionName"`
	FunctionUID        k8stypes.UID `json:"functionUID,omitempty"`
	FunctionGeneration int64        `json:"functionGeneration,omitempty"`
	// Sequence counts a function's versions from 1.
	Sequence int64        `json:"sequence"`
	Snapshot FunctionSpec `json:"snapshot"`
	// Package is a copy of the spec of the function's package. Without one, the version runs the
	// package that the snapshot names, as Fission's do.
	Package *PackageSpec `json:"package,omitempty"`
	// PackageDigest is "sha256:" and the checksum of the deployment archive, if that is known.
	PackageDigest         string      `json:"packageDigest,omitempty"`
	EnvObservedGeneration int64       `json:"envObservedGeneration,omitempty"`
	EnvRuntimeImage       string      `json:"envRuntimeImage,omitempty"`
	PublishedAt           metav1.Time `json:"publishedAt,omitzero"`
}

// VersionName is the name of one of a function's versions.
func VersionName(function string, sequence int64) string {
	return function + "-v" + strconv.FormatInt(sequence, 10)
}

var sequencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[1-9][0-9]{0,17}$`) })

// IsVersionName reports whether a name has the form of those of a function's versions.
func IsVersionName(function, name string) bool {
	sequence, found := strings.CutPrefix(name, function+"-v")
	return found && sequencePattern().MatchString(sequence)
}

// Observed implements [Resource].
func (v *FunctionVersion) Observed() *Status { return &v.Status }

// Validate implements [Resource].
func (v *FunctionVersion) Validate() field.ErrorList {
	c, spec := checkAllButName(v) // With its suffix, it may be longer than other names.
	c.name(spec.Child("functionName"), v.Spec.FunctionName)
	if name := VersionName(v.Spec.FunctionName, v.Spec.Sequence); !IsVersionName(v.Spec.FunctionName, name) {
		c.invalid(spec.Child("sequence"), v.Spec.Sequence, "must be a number from 1, of at most 18 digits")
	} else if v.Name != name {
		c.invalid(field.NewPath("metadata", "name"), v.Name, "must be "+strconv.Quote(name))
	}
	c.function(spec.Child("snapshot"), &v.Spec.Snapshot)
	if v.Spec.Package != nil {
		c.code(spec.Child("package"), v.Spec.Package)
	}
	c.digest(spec.Child("packageDigest"), v.Spec.PackageDigest)
	return c.errs
}

// ValidateUpdate refuses any change to the spec.
func (v *FunctionVersion) ValidateUpdate(old *FunctionVersion) field.ErrorList {
	if equality.Semantic.DeepEqual(v.Spec, old.Spec) {
		return nil
	}
	return field.ErrorList{field.Forbidden(field.NewPath("spec"), "a version cannot be changed; update the function, which makes a new one")}
}

// version accepts the empty string too.
func (c *checker) version(at *field.Path, function, name string) {
	if name != "" && !IsVersionName(function, name) {
		c.invalid(at, name, "must name a version of the function, such as "+VersionName(function, 1))
	}
}

var digestPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(sha256:[0-9a-f]{64})?$`) })

func (c *checker) digest(at *field.Path, digest string) {
	if !digestPattern().MatchString(digest) {
		c.invalid(at, digest, `must be "sha256:" and 64 hexadecimal digits in lower case`)
	}
}
