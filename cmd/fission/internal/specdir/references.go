package specdir

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/spelling"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// suggestedMost bounds the searches for a near name, each of which goes through all resources.
const suggestedMost = 20

// Reference is an object's need of another.
type Reference struct {
	Key
	// Field is the path at which it is stated.
	Field string
	// Essential ones must be met by the same directory. The rest are often shared, or made by hand.
	Essential bool
	// Optional ones need not be met at all.
	Optional bool
}

// References lists what an object refers to.
func References(object types.Object) (all []Reference) {
	add := func(kind kinds.Kind, name, field string, essential bool) {
		if name != "" {
			all = append(all, Reference{Key: Key{kind, object.GetNamespace(), name}, Field: field, Essential: essential})
		}
	}
	var uses []configure.Use
	switch o := object.(type) {
	case *types.Environment:
		uses = configure.EnvironmentUses(o)
	case *types.Package:
		add(kinds.Of[*types.Environment](), o.Spec.Environment.Name, "spec.environment.name", false)
	case *types.Function:
		if uses = configure.FunctionUses(o); o.Spec.Executor() != types.ExecutorContainer {
			add(kinds.Of[*types.Environment](), o.Spec.Environment.Name, "spec.environment.name", false)
			add(kinds.Of[*types.Package](), o.Spec.Package.PackageRef.Name, "spec.package.packageref.name", true)
		}
	case *types.FunctionAlias:
		add(kinds.Of[*types.Function](), o.Spec.FunctionName, "spec.functionName", true)
	case *types.CanaryConfig:
		add(kinds.Of[*types.HTTPTrigger](), o.Spec.Trigger, "spec.trigger", true)
	}
	if target := kinds.Target(object); target != nil {
		add(kinds.Of[*types.FunctionAlias](), target.Alias, "spec.functionref.alias", false)
		for _, name := range target.Names() {
			field := "spec.functionref.name"
			if target.Type == types.ReferenceByWeights {
				field = "spec.functionref.functionweights[" + name + "]"
			}
			add(kinds.Of[*types.Function](), name, field, true)
		}
	}
	for _, use := range uses {
		key, field := KeyFor[*corev1.ConfigMap](use.Namespace, use.Name), "spec.configmaps"
		if use.Secret {
			key.Kind, field = kinds.Of[*corev1.Secret](), "spec.secrets"
		}
		all = append(all, Reference{Key: key, Field: field, Optional: use.Optional})
	}
	return all
}

// CheckReferences adds the problems of resources that need what the directory lacks, and of those
// that nothing needs. Provided says what the platform has; it is nil if none has been asked.
func (d *Dir) CheckReferences(provided func(Key) bool) {
	if d.incomplete {
		return
	}
	used, missing := map[Key]bool{}, 0
	for _, resource := range d.Resources {
		for _, reference := range References(resource.Object) {
			first, at := !used[reference.Key], resource.At(reference.Field)
			switch used[reference.Key] = true; {
			case d.byKey[reference.Key] != nil, reference.Optional:
			case reference.Essential:
				advice := ""
				if missing++; missing <= suggestedMost {
					advice = d.nearest(reference.Key)
				}
				d.Problems.Errorf(at, "%s refers to %s, which the specs do not declare%s", resource.Key, reference.Key, advice)
			case first && provided == nil:
				d.Problems.Warnf(at, "%s is not in the specs, so the platform must have it already", reference.Key)
			case first && !provided(reference.Key):
				d.Problems.Warnf(at, "%s needs %s, which is neither in the specs nor on the platform", resource.Key, reference.Key)
			}
		}
	}
	for _, resource := range d.Resources {
		if _, isPackage := resource.Object.(*types.Package); isPackage && !used[resource.Key] {
			d.Problems.Warnf(resource.At("metadata.name"), "no function in the specs uses %s", resource.Key)
		}
	}
}

func (d *Dir) nearest(key Key) string {
	var names []string
	for _, resource := range d.Resources {
		if resource.Kind == key.Kind && resource.Name == key.Name {
			return "; they have one in namespace " + resource.Namespace
		} else if resource.Kind == key.Kind && resource.Namespace == key.Namespace {
			names = append(names, resource.Name)
		}
	}
	return spelling.Suggestion(key.Name, "", names)
}

// CheckRoutes adds the problems of routes that would take the same requests.
func (d *Dir) CheckRoutes() {
	holders := map[string]*Resource{}
	for _, resource := range d.Resources {
		claims := kinds.Claims(resource.Object)
		if i := slices.IndexFunc(claims, func(claim string) bool { return holders[claim] != nil }); i >= 0 {
			holder := holders[claims[i]]
			d.Problems.Errorf(resource.AtPath(), "%s and %s, at %s, both serve %s; change the path, method or host of one",
				resource.Key, holder.Key, holder.AtPath(), claims[i])
			continue
		}
		for _, claim := range claims {
			holders[claim] = resource
		}
	}
}

// AtPath is where a route says which path it takes.
func (r *Resource) AtPath() Position {
	if r.Object.(*types.HTTPTrigger).Spec.Prefix != "" {
		return r.At("spec.prefix")
	}
	return r.At("spec.relativeurl")
}
