package resolver

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Family is all that is stored under one function's name. It is never altered.
type Family struct {
	// Function is nil if there is none.
	Function *types.Function
	// Versions are oldest first. Some may be left from an earlier function of the name: see Owns.
	Versions []*Version
	Aliases  []*Alias
}

// Version is a stored version, with what was worked out from it.
type Version struct {
	*types.FunctionVersion
	Invalid *mirror.Problem
	// called is its Function, once a call has needed that. Most versions are never called.
	called atomic.Pointer[types.Function]
}

// Alias is a stored alias.
type Alias struct {
	*types.FunctionAlias
	invalid *mirror.Problem
}

func newVersion(stored *types.FunctionVersion) *Version {
	return &Version{FunctionVersion: stored, Invalid: mirror.Invalid(stored)}
}

// Function returns a new copy of the function as it was.
func (v *Version) Function() *types.Function {
	return &types.Function{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: v.Namespace, Name: v.Spec.FunctionName, UID: v.Spec.FunctionUID, Generation: v.Spec.FunctionGeneration,
			ResourceVersion: v.ResourceVersion,
		},
		Spec: v.Spec.Snapshot,
	}
}

func (v *Version) target() Target {
	if v.called.Load() == nil {
		v.called.Store(v.Function())
	}
	return Target{Function: v.called.Load(), Version: v.Name, Lessor: v.UID}
}

func bySequence(a, b *Version) int { return cmp.Compare(a.Spec.Sequence, b.Spec.Sequence) }

// Owns reports whether a version is of the present function.
func (f *Family) Owns(v *Version) bool {
	return f.Function != nil && v.Spec.FunctionUID == f.Function.UID
}

// Newest returns the function's latest valid version, or nil.
func (f *Family) Newest() *Version {
	return f.newest(func(v *Version) bool { return v.Invalid == nil })
}

// Version returns the function's version of that name, or nil.
func (f *Family) Version(name string) *Version {
	return f.newest(func(v *Version) bool { return v.Name == name })
}

func (f *Family) newest(fits func(*Version) bool) *Version {
	for _, v := range slices.Backward(f.Versions) {
		if fits(v) && f.Owns(v) {
			return v
		}
	}
	return nil
}

// Alias returns the alias of that name, or nil.
func (f *Family) Alias(name string) *Alias {
	for _, alias := range f.Aliases {
		if alias.Name == name {
			return alias
		}
	}
	return nil
}

// Primary returns the version that an alias names first, or nil.
func (f *Family) Primary(alias *Alias) *Version {
	if digest := alias.Spec.PackageDigest; digest != "" {
		return f.newest(func(v *Version) bool { return v.Spec.PackageDigest == digest })
	}
	return f.Version(alias.Spec.Version)
}

// follow returns the version for a call through an alias. The roll is from 0 to 99.
func (f *Family) follow(alias *Alias, roll int) (*Version, *mirror.Problem) {
	spec := &alias.Spec
	switch {
	case alias.invalid != nil:
		return nil, &mirror.Problem{Reason: types.ReasonInvalid, Message: fmt.Sprintf("alias %q is invalid: %s", alias.Name, alias.invalid.Message)}
	case spec.Weight != nil && roll >= *spec.Weight:
		return f.usable(f.Version(spec.SecondaryVersion), spec.SecondaryVersion)
	}
	return f.usable(f.Primary(alias), cmp.Or(spec.Version, spec.PackageDigest))
}

func (f *Family) usable(v *Version, name string) (*Version, *mirror.Problem) {
	switch {
	case v == nil:
		return nil, &mirror.Problem{Reason: types.ReasonVersionNotFound, Message: fmt.Sprintf(
			"function %q has no version %q; see: fission fn versions %s", f.Function.Name, name, f.flags("--name"))}
	case v.Invalid != nil:
		return nil, &mirror.Problem{Reason: types.ReasonInvalid, Message: fmt.Sprintf("version %q is invalid: %s", v.Name, v.Invalid.Message)}
	}
	return v, nil
}

// flags name the function in a command.
func (f *Family) flags(flag string) string {
	if namespace := f.Function.Namespace; namespace != metav1.NamespaceDefault {
		return flag + " " + f.Function.Name + " -n " + namespace
	}
	return flag + " " + f.Function.Name
}
