package spec

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// pinsKept are the versions that take calls for as long as an object stays.
func pinsKept(object types.Object) []pin {
	fn, isFunction := object.(*types.Function)
	if !isFunction {
		return pinsOf(object)
	}
	pins := []pin{{fn.Namespace, fn.Name, fn.Status.Serving.Version}}
	for _, ref := range kinds.Destinations(fn) {
		pins = append(pins, pin{fn.Namespace, ref.Name, ref.Version})
	}
	return slices.DeleteFunc(pins, func(p pin) bool { return p.version == "" })
}

// noteVersionsNeeds adds to users what the pinned versions of the functions that stay cannot run without.
func (p *plan) noteVersionsNeeds(ctx context.Context, pins []pin, users map[specdir.Key]specdir.Key) error {
	if len(pins) == 0 {
		return nil
	}
	list, err := p.Resources.FunctionVersions(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// A digest means the newest version that has it.
	slices.SortFunc(list.Items, func(a, b *types.FunctionVersion) int { return cmp.Compare(a.Spec.Sequence, b.Spec.Sequence) })
	versions := map[pin]*types.FunctionVersion{}
	for _, v := range list.Items {
		versions[pin{v.Namespace, v.Spec.FunctionName, v.Name}], versions[pin{v.Namespace, v.Spec.FunctionName, v.Spec.PackageDigest}] = v, v
	}
	for _, pinned := range pins {
		v := versions[pinned]
		if v == nil || p.deletes(specdir.KeyFor[*types.Function](v.Namespace, v.Spec.FunctionName)) {
			continue
		}
		for _, reference := range specdir.References(&types.Function{ObjectMeta: v.ObjectMeta, Spec: v.Spec.Snapshot}) {
			if _, used := users[reference.Key]; !used && !reference.Optional && isSetting(reference.Key) {
				users[reference.Key] = specdir.KeyFor[*types.FunctionVersion](v.Namespace, v.Name)
			}
		}
	}
	return nil
}

// isSetting reports whether a kind is one that functions run with, and that their versions have no copy of.
func isSetting(key specdir.Key) bool { return key.Kind.Native() || is[*types.Environment](key) }
