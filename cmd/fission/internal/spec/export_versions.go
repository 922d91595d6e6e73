package spec

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Versions are a platform's own, and where an export lands, their numbers mean other code or none. So
// an export names no version, and sees to it that each trigger still calls the code that it does now.

func (e *exporter) version(namespace, name string) *types.FunctionVersion {
	return e.versions[specdir.KeyFor[*types.FunctionVersion](namespace, name)]
}

// isCurrent reports whether a version is its function as that is stored.
func (e *exporter) isCurrent(version *types.FunctionVersion) bool {
	fn, exists := e.held.objects[specdir.KeyFor[*types.Function](version.Namespace, version.Spec.FunctionName)].(*types.Function)
	return exists && fn.Status.Serving.Version == version.Name && meta.IsStatusConditionTrue(fn.Status.Conditions, types.ConditionUpToDate)
}

// portableDigest is that of the code which an alias leads to, if the export's function will have the same.
func (e *exporter) portableDigest(alias *types.FunctionAlias) string {
	version := e.version(alias.Namespace, alias.Status.ResolvedVersion)
	if version == nil || alias.Spec.Weight != nil || !e.isCurrent(version) || version.Spec.Package == nil || !version.Spec.Package.Source.Empty() {
		return ""
	}
	return version.Spec.PackageDigest
}

func (e *exporter) adaptAlias(stored, alias *types.FunctionAlias) error {
	alias.Spec = types.FunctionAliasSpec{FunctionName: stored.Spec.FunctionName, PackageDigest: e.portableDigest(stored)}
	if alias.Spec.PackageDigest == "" {
		return errors.New("it needs versions that stay behind; create it again where the export lands")
	}
	return nil
}

// unpin turns a reference to a version, or to an alias that is left out, into one to functions.
func (e *exporter) unpin(holder specdir.Key, reference *types.FunctionReference) error {
	first, second, weight := reference.Version, "", 100
	if reference.Alias != "" {
		key := specdir.KeyFor[*types.FunctionAlias](holder.Namespace, reference.Alias)
		alias, exists := e.held.objects[key].(*types.FunctionAlias)
		switch {
		case !exists || alias.Spec.FunctionName != reference.Name:
			return fmt.Errorf("it refers to %s, which is missing", key)
		case e.portableDigest(alias) != "":
			return nil
		case alias.Spec.Weight != nil:
			second, weight = alias.Spec.SecondaryVersion, *alias.Spec.Weight
		}
		first = alias.Status.ResolvedVersion
	} else if first == "" {
		return nil
	}
	if weight < 50 {
		first, second, weight = second, first, 100-weight
	}
	name, err := e.functionFor(holder.Namespace, first)
	if err != nil {
		return err
	}
	next := types.FunctionReference{Type: types.ReferenceByName, Name: name}
	if weight < 100 && is[*types.HTTPTrigger](holder) { // Other triggers cannot split their calls.
		other, err := e.functionFor(holder.Namespace, second)
		if err != nil {
			return err
		}
		next = types.FunctionReference{Type: types.ReferenceByWeights, FunctionWeights: map[string]int{name: weight}}
		next.FunctionWeights[other] += 100 - weight
	}
	e.Warnf("%s calls %s:%s; in the export it calls the same code as %s", holder, reference.Name, reference.Alias+reference.Version,
		output.Join(next.Names(), " and ", func(name string) string { return fmt.Sprintf("function %q", name) }))
	*reference = next
	return nil
}

func (e *exporter) unpinDestinations(key specdir.Key, fn *types.Function) {
	for _, ref := range kinds.Destinations(fn) {
		if err := e.unpin(key, ref); err != nil {
			e.Warnf("%s has a destination that leads nowhere: %v", key, err)
		}
	}
}

// functionFor returns the name of the exported function that runs a version. For an earlier one, it adds that function.
func (e *exporter) functionFor(namespace, versionName string) (string, error) {
	version, key := e.version(namespace, versionName), specdir.KeyFor[*types.FunctionVersion](namespace, versionName)
	switch {
	case version == nil:
		return "", errors.New("the version that it calls does not exist")
	case e.isCurrent(version):
		return version.Spec.FunctionName, nil
	case e.standIns[key] != "":
		return e.standIns[key], nil
	}
	metadata := metav1.ObjectMeta{Namespace: namespace, Name: e.freeName(namespace, versionName)}
	e.standIns[key] = metadata.Name
	fn := &types.Function{ObjectMeta: metadata, Spec: *version.Spec.Snapshot.DeepCopy()}
	if version.Spec.Package != nil {
		pkg := &types.Package{ObjectMeta: metadata, Spec: *version.Spec.Package.DeepCopy()}
		if !pkg.Spec.Source.Empty() {
			pkg.Spec.Deployment = types.Archive{}
		}
		fn.Spec.Package.PackageRef.Name = pkg.Name
		e.out.add(packageOf(fn), specdir.Plain(packageOf(fn).Kind, pkg))
	}
	key = specdir.KeyFor[*types.Function](namespace, fn.Name)
	fn = specdir.Plain(key.Kind, fn).(*types.Function)
	e.out.add(key, fn)
	e.unpinDestinations(key, fn)
	return fn.Name, nil
}

// freeName is as near to wanted as a new function and its package can be named.
func (e *exporter) freeName(namespace, wanted string) string {
	taken := func(key specdir.Key) bool { return e.held.objects[key] != nil || e.out.objects[key] != nil }
	name := wanted
	for n := 2; len(name) > validation.DNS1123LabelMaxLength ||
		taken(specdir.KeyFor[*types.Function](namespace, name)) || taken(specdir.KeyFor[*types.Package](namespace, name)); n++ {
		name = fmt.Sprintf("%s-%d", strings.TrimRight(fmt.Sprintf("%.55s", wanted), "-"), n)
	}
	return name
}
