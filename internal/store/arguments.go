package store

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Normalize returns a copy as it would read back, so that writing the same object again is no
// change. It refuses what would not read back, since it could never be used.
func Normalize(kind kinds.Kind, object types.Object) (types.Object, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	object = kind.New()
	if err := json.Unmarshal(data, object); err != nil {
		return nil, BadRequestf("the %s cannot be stored: %v", kind.Noun, err)
	}
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	kinds.DropEmptySections(object)
	return object, nil
}

// Admit is Normalize for a secret or a config map that is to take the place of old, or of nil. It
// refuses an invalid one, as Kubernetes does.
func Admit(kind kinds.Kind, object, old types.Object) (types.Object, error) {
	object, err := Normalize(kind, object)
	if err != nil {
		return nil, err
	}
	kinds.Settle(object, old)
	object.SetGeneration(0)
	return object, Invalid(kind, object.GetName(), kinds.ValidateNative(object, old))
}

// PackageField selects functions by the name of their package, in a list.
const PackageField = "spec.package.packageref.name"

// Fields returns what a field selector can ask of an object.
func Fields(object types.Object) fields.Set {
	set := fields.Set{"metadata.name": object.GetName(), "metadata.namespace": object.GetNamespace()}
	if fn, isFunction := object.(*types.Function); isFunction {
		set[PackageField] = fn.Spec.Package.PackageRef.Name
	}
	return set
}

// ListSelectors parses those of a list.
func ListSelectors(kind kinds.Kind, options metav1.ListOptions) (labels.Selector, fields.Selector, error) {
	return selectors(options, Fields(kind.New()))
}

// WatchSelectors parses those of a watch, which selects by no field that can change.
func WatchSelectors(options metav1.ListOptions) (labels.Selector, fields.Selector, error) {
	return selectors(options, fields.Set{"metadata.name": "", "metadata.namespace": ""})
}

func selectors(options metav1.ListOptions, known fields.Set) (labels.Selector, fields.Selector, error) {
	byLabel, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, nil, BadRequestf("labelSelector: %v", err)
	}
	byField, err := fields.ParseSelector(options.FieldSelector)
	if err != nil {
		return nil, nil, BadRequestf("fieldSelector: %v", err)
	}
	for _, term := range byField.Requirements() {
		if !known.Has(term.Field) {
			return nil, nil, BadRequestf("fieldSelector: cannot select by %q, only by %s", term.Field, strings.Join(slices.Sorted(maps.Keys(known)), " and "))
		}
	}
	return byLabel, byField, nil
}
