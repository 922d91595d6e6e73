package mirror

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/types"
)

// Ignored maps the fields of a spec that have no effect to whether they are set. Any of the metadata
// has its whole path.
type Ignored map[string]bool

// After appends the condition that names the fields that are set, if any are.
func (fields Ignored) After(conditions ...metav1.Condition) []metav1.Condition {
	var names []string
	for name, set := range fields {
		if set && strings.HasPrefix(name, "metadata.") {
			names = append(names, name)
		} else if set {
			names = append(names, "spec."+name)
		}
	}
	if names == nil {
		return conditions
	}
	slices.Sort(names)
	return append(conditions, metav1.Condition{
		Type:    types.ConditionFieldsIgnored,
		Status:  metav1.ConditionTrue,
		Reason:  types.ReasonUnsupported,
		Message: "stored, but without effect on this platform: " + strings.Join(names, ", "),
	})
}
