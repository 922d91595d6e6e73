package types

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FunctionReference says which function of its own namespace a trigger calls.
type FunctionReference struct {
	Type FunctionReferenceType `json:"type,omitempty"`
	Name string                `json:"name,omitempty"`
	// FunctionWeights splits an HTTP trigger's requests at random, in proportion.
	FunctionWeights map[string]int `json:"functionweights,omitempty"`
	Alias           string         `json:"alias,omitempty"`
	Version         string         `json:"version,omitempty"`
}

// FunctionReferenceType says which fields of a FunctionReference count. Empty means by name.
type FunctionReferenceType string

// The ways to refer to functions.
const (
	ReferenceByName    FunctionReferenceType = "name"
	ReferenceByWeights FunctionReferenceType = "function-weights"
)

// Names lists the functions referred to, in order.
func (r *FunctionReference) Names() []string {
	if r.Type == ReferenceByWeights {
		return slices.Sorted(maps.Keys(r.FunctionWeights))
	}
	return []string{r.Name}
}

// singleFunction checks the reference of a trigger that cannot split its calls.
func (c *checker) singleFunction(at *field.Path, r *FunctionReference) {
	if r.Type == ReferenceByWeights {
		c.invalid(at.Child("type"), r.Type, "weights work on HTTP triggers only")
		return
	}
	c.functionReference(at, r)
}

func (c *checker) functionReference(at *field.Path, r *FunctionReference) {
	oneOf(c, at.Child("type"), r.Type, ReferenceByName, ReferenceByWeights)
	if r.Alias != "" && r.Version != "" {
		c.forbid(at.Child("version"), "give an alias or a version, not both")
	}
	if r.Type != ReferenceByWeights {
		c.name(at.Child("name"), r.Name)
		c.version(at.Child("version"), r.Name, r.Version)
		if r.Alias != "" {
			c.name(at.Child("alias"), r.Alias)
		}
		if len(r.FunctionWeights) > 0 {
			c.forbid(at.Child("functionweights"), `needs type "function-weights"`)
		}
		return
	}
	if r.Alias != "" || r.Version != "" {
		c.forbid(at.Child("type"), `an alias or a version needs type "name"`)
	}
	total := 0
	for _, name := range r.Names() {
		c.name(at.Child("functionweights").Key(name), name)
		c.count(at.Child("functionweights").Key(name), r.FunctionWeights[name])
		total += r.FunctionWeights[name]
	}
	if total == 0 {
		c.require(at.Child("functionweights"), "", "give at least one function a weight above 0")
	}
}
