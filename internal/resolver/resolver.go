// Package resolver turns a trigger's function reference into the function to call.
package resolver

import (
	"fmt"
	"math/rand/v2"
	"sync"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Resolver knows the current functions. The zero value knows none. Reading takes no lock.
type Resolver struct {
	functions sync.Map // From mirror.Key to *types.Function.
}

// Set records a function, or with nil that it is gone. It returns the one that it replaces, or nil.
func (r *Resolver) Set(key mirror.Key, fn *types.Function) *types.Function {
	var old any
	if fn == nil {
		old, _ = r.functions.LoadAndDelete(key)
	} else {
		old, _ = r.functions.Swap(key, fn)
	}
	replaced, _ := old.(*types.Function)
	return replaced
}

// Resolve returns the function for one call. With weights, each call draws anew.
func (r *Resolver) Resolve(namespace string, ref *types.FunctionReference) (*types.Function, *mirror.Problem) {
	if ref.Type == types.ReferenceByWeights {
		return r.lookUp(namespace, draw(ref.FunctionWeights), ref)
	}
	return r.lookUp(namespace, ref.Name, ref)
}

// Check returns the problem that some call through the reference would meet, or nil.
func (r *Resolver) Check(namespace string, ref *types.FunctionReference) *mirror.Problem {
	for _, name := range ref.Names() {
		if ref.Type == types.ReferenceByWeights && ref.FunctionWeights[name] == 0 {
			continue
		}
		if _, problem := r.lookUp(namespace, name, ref); problem != nil {
			return problem
		}
	}
	return nil
}

func (r *Resolver) lookUp(namespace, name string, ref *types.FunctionReference) (*types.Function, *mirror.Problem) {
	if ref.Alias != "" || ref.Version != "" {
		return nil, &mirror.Problem{Reason: types.ReasonUnsupported,
			Message: fmt.Sprintf("this version has no function aliases or versions; refer to %q by name alone", name)}
	}
	fn, found := r.functions.Load(mirror.Key{Namespace: namespace, Name: name})
	if !found {
		return nil, &mirror.Problem{Reason: types.ReasonFunctionNotFound,
			Message: fmt.Sprintf("function %q does not exist in namespace %q", name, namespace)}
	}
	return fn.(*types.Function), nil
}

// draw picks a name with a chance in proportion to its weight, in one pass.
func draw(weights map[string]int) (chosen string) {
	total := 0
	for name, weight := range weights {
		if total += weight; weight > 0 && rand.IntN(total) < weight {
			chosen = name
		}
	}
	return chosen
}
