// Package versiontext puts versions and aliases into words, alike for the CLI and the dashboard.
package versiontext

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/types"
)

// Short is a version's name without its function's, such as v3.
func Short(version string) string { return version[strings.LastIndex(version, "-")+1:] }

// Callee is the function that a reference by name calls, with any alias or version after a colon.
func Callee(ref *types.FunctionReference) string {
	return strings.TrimSuffix(ref.Name+":"+cmp.Or(ref.Alias, ref.Version), ":")
}

// Lag is the condition that says why a function's stored spec is not the one that serves. It is nil if
// it is, or if nothing serves.
func Lag(fn *types.Function) *metav1.Condition {
	switch condition := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionUpToDate); {
	case fn.Status.Serving.Version == "":
		return nil
	case fn.Status.ObservedGeneration < fn.Generation:
		return &metav1.Condition{Status: metav1.ConditionUnknown, Message: "the platform has not taken up its latest change yet"}
	case condition == nil || condition.Status == metav1.ConditionTrue:
		return nil
	default:
		return condition
	}
}

// Serving is the version that takes a function's calls, and what has become of any update since.
func Serving(fn *types.Function) string {
	switch version, lag := Short(fn.Status.Serving.Version), Lag(fn); {
	case lag == nil:
		return version
	case lag.Status == metav1.ConditionFalse:
		return version + " (update failed)"
	default:
		return version + " (updating)"
	}
}

// Split says where an alias sends its calls, such as "v3" or "v3 90%, v4 10%".
func Split(alias *types.FunctionAlias) string {
	spec := &alias.Spec
	first := cmp.Or(Short(cmp.Or(spec.Version, alias.Status.ResolvedVersion)), "no version")
	if spec.Weight == nil {
		return first
	}
	return fmt.Sprintf("%s %d%%, %s %d%%", first, *spec.Weight, Short(spec.SecondaryVersion), 100-*spec.Weight)
}
