package types

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FunctionAlias is a name that can be moved from one of a function's versions to another.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fnalias,categories=fission,path=functionaliases
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionName`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.resolvedVersion`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type FunctionAlias struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              FunctionAliasSpec   `json:"spec"`
	Status            FunctionAliasStatus `json:"status,omitzero"`
}

// FunctionAliasSpec has either a Version or a PackageDigest.
type FunctionAliasSpec struct {
	FunctionName string `json:"functionName"`
	Version      string `json:"version,omitempty"`
	// PackageDigest stands for the newest version that has it.
	PackageDigest string `json:"packageDigest,omitempty"`
	// Weight is the percentage of calls for that version. The rest go to SecondaryVersion.
	Weight           *int   `json:"weight,omitempty"`
	SecondaryVersion string `json:"secondaryVersion,omitempty"`
}

// FunctionAliasStatus says where an alias leads, and where it has led.
type FunctionAliasStatus struct {
	Status          `json:",inline"`
	ResolvedVersion string `json:"resolvedVersion,omitempty"`
	// History has the last ten versions that it was moved away from, oldest first.
	History []AliasTarget `json:"history,omitempty"`
}

// AliasTarget is a version that an alias led to until SwitchedAt.
type AliasTarget struct {
	Version       string      `json:"version"`
	PackageDigest string      `json:"packageDigest,omitempty"`
	SwitchedAt    metav1.Time `json:"switchedAt,omitzero"`
}

// The conditions of an alias, and the reasons why a reference leads nowhere.
const (
	// ConditionResolved says whether the versions that an alias names exist.
	ConditionResolved = "Resolved"
	// ConditionEnvDrift is present, and true, if the environment's image has changed since the version was published.
	ConditionEnvDrift = "EnvDrift"

	// ReasonImageChanged accompanies ConditionEnvDrift.
	ReasonImageChanged = "ImageChanged"
	// ReasonVersionNotFound means that a function has no such version.
	ReasonVersionNotFound = "VersionNotFound"
	// ReasonAliasNotFound means that a function has no such alias.
	ReasonAliasNotFound = "AliasNotFound"
)

// Observed implements [Resource].
func (a *FunctionAlias) Observed() *Status { return &a.Status.Status }

// Validate implements [Resource].
func (a *FunctionAlias) Validate() field.ErrorList {
	c, spec := check(a)
	s := &a.Spec
	c.name(spec.Child("functionName"), s.FunctionName)
	if IsVersionName(s.FunctionName, a.Name) { // FUNCTION:NAME stands for either.
		c.invalid(field.NewPath("metadata", "name"), a.Name, "has the form of the name of a version; choose another")
	}
	c.version(spec.Child("version"), s.FunctionName, s.Version)
	c.digest(spec.Child("packageDigest"), s.PackageDigest)
	c.require(spec.Child("version"), s.Version+s.PackageDigest, "give a version or a packageDigest")
	if s.Version != "" && s.PackageDigest != "" {
		c.forbid(spec.Child("packageDigest"), "give a version or a packageDigest, not both")
	}
	c.version(spec.Child("secondaryVersion"), s.FunctionName, s.SecondaryVersion)
	switch {
	case s.Weight != nil:
		c.between(spec.Child("weight"), *s.Weight, 0, 100)
		c.require(spec.Child("secondaryVersion"), s.SecondaryVersion, "it takes the calls that the weight leaves")
		if s.SecondaryVersion != "" && s.SecondaryVersion == s.Version {
			c.invalid(spec.Child("secondaryVersion"), s.SecondaryVersion, "must differ from the version")
		}
	case s.SecondaryVersion != "":
		c.require(spec.Child("weight"), "", "give the percentage of calls for the first version")
	}
	return c.errs
}
