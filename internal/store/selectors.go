package store

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// The fields that a list can select by, beside an object's name and namespace.
const (
	// PackageField selects functions by the name of their package.
	PackageField = "spec.package.packageref.name"
	// TargetField selects triggers, aliases and functions by the name of any function that they send calls to.
	TargetField = "target"
)

// fieldsOf returns what a field selector can ask of an object. A field may have several values, or none.
func fieldsOf(object types.Object) map[string][]string {
	values := map[string][]string{"metadata.name": {object.GetName()}, "metadata.namespace": {object.GetNamespace()}}
	if fn, isFunction := object.(*types.Function); isFunction {
		values[PackageField] = []string{fn.Spec.Package.PackageRef.Name}
	}
	if targets, sendsCalls := kinds.Targets(object); sendsCalls {
		values[TargetField] = targets
	}
	return values
}

// Selects reports whether an object meets every term of a list's field selector.
func Selects(selector fields.Selector, object types.Object) bool {
	if selector.Empty() {
		return true
	}
	values := fieldsOf(object)
	for _, term := range selector.Requirements() {
		if slices.Contains(values[term.Field], term.Value) == (term.Operator == selection.NotEquals) {
			return false
		}
	}
	return true
}

// ListSelectors parses those of a list.
func ListSelectors(kind kinds.Kind, options metav1.ListOptions) (labels.Selector, fields.Selector, error) {
	return selectors(options, slices.Sorted(maps.Keys(fieldsOf(kind.New()))))
}

// WatchSelectors parses those of a watch, which selects by no field that can change.
func WatchSelectors(options metav1.ListOptions) (labels.Selector, fields.Selector, error) {
	return selectors(options, []string{"metadata.name", "metadata.namespace"})
}

func selectors(options metav1.ListOptions, known []string) (labels.Selector, fields.Selector, error) {
	byLabel, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, nil, BadRequestf("labelSelector: %v", err)
	}
	byField, err := fields.ParseSelector(options.FieldSelector)
	if err != nil {
		return nil, nil, BadRequestf("fieldSelector: %v", err)
	}
	for _, term := range byField.Requirements() {
		if !slices.Contains(known, term.Field) {
			return nil, nil, BadRequestf("fieldSelector: cannot select by %q, only by %s", term.Field, strings.Join(known, " and "))
		}
	}
	return byLabel, byField, nil
}
