// Package resolver turns a trigger's function reference into the function, or the version of one, to call.
package resolver

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Resolver knows the current functions, versions and aliases. The zero value knows none. Reading takes no lock.
type Resolver struct {
	families sync.Map // From a function's mirror.Key to its *Family.

	mu sync.Mutex
	// The functions that versions and aliases are filed under, for when they are deleted.
	versions, aliases map[mirror.Key]string
	observers         []func(function mirror.Key, before, after *Family)
}

// Target is what one call goes to.
type Target struct {
	// Function has the spec of the version, if the call is to one.
	*types.Function
	// Version is empty for a call to whatever serves.
	Version string
	// Lessor is the UID under which its instances are lent: the version's, or else the function's.
	Lessor k8stypes.UID
}

// Family returns what is stored under a function's name, which may be nothing.
func (r *Resolver) Family(function mirror.Key) *Family {
	if family, found := r.families.Load(function); found {
		return family.(*Family)
	}
	return &Family{}
}

// Functions yields the name of each family.
func (r *Resolver) Functions() iter.Seq[mirror.Key] {
	return func(yield func(mirror.Key) bool) {
		r.families.Range(func(key, _ any) bool { return yield(key.(mirror.Key)) })
	}
}

// Resolve returns the target of one call. With weights, a route's or an alias's, each call draws anew.
func (r *Resolver) Resolve(namespace string, ref *types.FunctionReference) (Target, *mirror.Problem) {
	if ref.Type == types.ReferenceByWeights {
		return r.lookUp(namespace, draw(ref.FunctionWeights), ref, 0)
	}
	return r.lookUp(namespace, ref.Name, ref, rand.IntN(100))
}

// Check returns the problem that some call through the reference would meet, or nil.
func (r *Resolver) Check(namespace string, ref *types.FunctionReference) *mirror.Problem {
	for _, name := range ref.Names() {
		if ref.Type == types.ReferenceByWeights && ref.FunctionWeights[name] == 0 {
			continue
		}
		for _, roll := range []int{0, 99} {
			if _, problem := r.lookUp(namespace, name, ref, roll); problem != nil {
				return problem
			}
		}
	}
	return nil
}

func (r *Resolver) lookUp(namespace, name string, ref *types.FunctionReference, roll int) (Target, *mirror.Problem) {
	family := r.Family(mirror.Key{Namespace: namespace, Name: name})
	var version *Version
	var problem *mirror.Problem
	switch alias := family.Alias(ref.Alias); {
	case family.Function == nil:
		problem = &mirror.Problem{Reason: types.ReasonFunctionNotFound, Message: fmt.Sprintf("function %q does not exist in namespace %q", name, namespace)}
	case ref.Version != "":
		version, problem = family.usable(family.Version(ref.Version), ref.Version)
	case ref.Alias == "":
		return Target{Function: family.Function, Lessor: family.Function.UID}, nil
	case alias == nil:
		problem = &mirror.Problem{Reason: types.ReasonAliasNotFound, Message: fmt.Sprintf(
			"function %q has no alias %q; see: fission alias list %s", name, ref.Alias, family.flags("--function"))}
	default:
		version, problem = family.follow(alias, roll)
	}
	if problem != nil {
		return Target{}, problem
	}
	return version.target(), nil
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
