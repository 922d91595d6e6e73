package sqlite

import (
	"fmt"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// index finds the objects of a kind by a string in their JSON. It is no part of the format: SQLite
// keeps it up for a release that does not know of it.
type index struct {
	name, kind, path string
	// wanted returns the one value that a filter lets through, if it has one.
	wanted func(filter) (value string, required bool)
}

func indexes() []index {
	return []index{
		{"functions_by_package", "Function", store.PackageField,
			func(f filter) (string, bool) { return f.fields.RequiresExactMatch(store.PackageField) }},
		{"versions_by_function", "FunctionVersion", `metadata.labels."` + wire.FunctionLabel + `"`,
			func(f filter) (string, bool) { return f.labels.RequiresExactMatch(wire.FunctionLabel) }},
	}
}

// rows leaves out a damaged object, which would keep the index from being made. A query must repeat it, and value, word for word.
func (x index) rows() string {
	return fmt.Sprintf("kind = '%s' AND json_valid(CAST(json AS TEXT))", x.kind)
}

func (x index) value() string {
	return fmt.Sprintf("json_extract(CAST(json AS TEXT), '$.%s')", x.path)
}

func (x index) definition() string {
	return fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON objects (%s, namespace, name) WHERE %s", x.name, x.value(), x.rows())
}
