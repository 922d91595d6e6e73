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
	return f.labels.Matches(labels.Set(object.GetLabels())) && store.Selects(f.fields, object)
}

// candidates returns a query that leaves out most of the rows that the filter would, since
// decoding is nearly all that a list costs.
func (f filter) candidates(kind kinds.Kind) (query string, args []any) {
	condition, args := "kind = ?", []any{kind.Name}
	require := func(term string, arg any) { condition, args = condition+" AND "+term, append(args, arg) }
	if f.namespace != "" {
		require("namespace = ?", f.namespace)
	}
	if name, required := f.fields.RequiresExactMatch("metadata.name"); required {
		require("name = ?", name)
	}
	if target, required := f.fields.RequiresExactMatch(store.TargetField); required && target != "" {
		// An object may have several, as values or as keys, which no index on an expression can hold.
		quoted, _ := json.Marshal(target) // A string always encodes.
		require("instr(CAST(json AS TEXT), ?) > 0", string(quoted))
	}
	for _, x := range indexes() {
		if value, required := x.wanted(f); required && value != "" && x.kind == kind.Name { // An empty one may be left out of the JSON.
			require(x.rows()+" AND "+x.value()+" = ?", value)
		}
	}
	return "SELECT json FROM objects WHERE " + condition + " ORDER BY namespace, name", args
}
