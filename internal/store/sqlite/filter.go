package sqlite

import (
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// identity is the part of an object that a watch's filter looks at.
type identity struct {
	namespace, name string
	labels          labels.Set
}

// identify returns nil for no object.
func identify(object types.Object) *identity {
	if object == nil {
		return nil
	}
	return &identity{object.GetNamespace(), object.GetName(), maps.Clone(object.GetLabels())}
}

type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func (f filter) passes(id *identity) bool {
	return id != nil && (f.namespace == "" || f.namespace == id.namespace) && f.labels.Matches(id.labels) &&
		(f.fields.Empty() || f.fields.Matches(fields.Set{"metadata.name": id.name, "metadata.namespace": id.namespace}))
}

// selects is for an object among the candidates.
func (f filter) selects(object types.Object) bool {
	return f.labels.Matches(labels.Set(object.GetLabels())) && (f.fields.Empty() || f.fields.Matches(store.Fields(object)))
}

// candidates returns a condition in SQL that leaves out most of the rows that the filter would, since
// decoding is nearly all that a list costs.
func (f filter) candidates(kind kinds.Kind) (condition string, args []any) {
	condition, args = "kind = ?", []any{kind.Name}
	require := func(term string, arg any) { condition, args = condition+" AND "+term, append(args, arg) }
	mention := func(value string, required bool) {
		if required && value != "" { // An empty one may be left out.
			quoted, _ := json.Marshal(value) // Every string has an encoding.
			require("instr(json, ?)", quoted)
		}
	}
	if f.namespace != "" {
		require("namespace = ?", f.namespace)
	}
	if name, required := f.fields.RequiresExactMatch("metadata.name"); required {
		require("name = ?", name)
	}
	mention(f.fields.RequiresExactMatch(store.PackageField))
	terms, _ := f.labels.Requirements()
	for _, term := range terms {
		mention(f.labels.RequiresExactMatch(term.Key()))
	}
	return condition, args
}
