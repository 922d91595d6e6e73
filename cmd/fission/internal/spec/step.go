package spec

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// annotationDeclared is on what a canary may move. It is a digest of the target that the specs gave,
// and so tells a change of theirs from the canary's.
const annotationDeclared = "fission.io/declared-target"

// verb is what is done to an object.
type verb string

const (
	unchanged verb = ""
	created   verb = "created"
	updated   verb = "updated"
	rebuilt   verb = "queued to be built again"
	deleted   verb = "deleted"
)

// step brings one object in line with the specs.
type step struct {
	specdir.Key
	// declared is nil for a deletion.
	declared *specdir.Resource
	// stored is the last that was seen of the object, or nil.
	stored types.Object
	// steered says that a canary has the say over the object's weights.
	steered bool
	// blockers are the routes that serve some of a route's requests now.
	blockers []*step

	planned, done verb
}

// next is the declared object, with what the platform has rightly made of the stored one.
func (s *step) next() types.Object {
	next := s.declared.Object.DeepCopyObject().(types.Object)
	if s.stored == nil {
		return next
	}
	next.SetUID(s.stored.GetUID())
	next.SetResourceVersion(s.stored.GetResourceVersion())
	mark, marked := s.stored.GetAnnotations()[annotationDeclared]
	keepWeights := s.steered && (!marked || mark == next.GetAnnotations()[annotationDeclared])
	switch n := next.(type) {
	case *types.Package:
		stored := s.stored.(*types.Package)
		// If the source has changed, the old deployment serves until the new one is built.
		if n.Status = stored.Status; isBuilt(n) {
			n.Spec.Deployment = stored.Spec.Deployment
			if from, built := stored.Annotations[buildstate.BuiltFromAnnotation]; built {
				annotate(n, buildstate.BuiltFromAnnotation, from)
			}
		}
	case *types.HTTPTrigger:
		if stored := s.stored.(*types.HTTPTrigger).Spec.FunctionReference; keepWeights && couldBecome(&n.Spec.FunctionReference, &stored) {
			n.Spec.FunctionReference = stored
		}
	case *types.FunctionAlias:
		if stored := s.stored.(*types.FunctionAlias).Spec; keepWeights && stored.FunctionName == n.Spec.FunctionName {
			n.Spec = stored
		}
	}
	return next
}

// couldBecome reports whether a canary could have made one reference of the other: it adds its new function, and takes none away.
func couldBecome(declared, stored *types.FunctionReference) bool {
	lost := func(name string) bool { return !slices.Contains(stored.Names(), name) }
	return stored.Type == types.ReferenceByWeights && declared.Alias+declared.Version == "" && !slices.ContainsFunc(declared.Names(), lost)
}

func isBuilt(declared *types.Package) bool {
	return declared.Spec.Deployment.Empty() && !declared.Spec.Source.Empty()
}

// decide says what a declared object needs.
func (s *step) decide() verb {
	switch next := s.next(); {
	case s.stored == nil:
		return created
	case !equality.Semantic.DeepEqual(specdir.Plain(s.Kind, next), specdir.Plain(s.Kind, s.stored)):
		return updated
	case s.needsBuildRequest():
		return rebuilt
	}
	return unchanged
}

// needsBuildRequest reports whether the stored package has declared source that nothing is going to build.
func (s *step) needsBuildRequest() bool {
	pkg, isPackage := s.stored.(*types.Package)
	if !isPackage || !isBuilt(s.declared.Object.(*types.Package)) {
		return false
	}
	state := buildstate.Current(pkg).Status.BuildStatus
	return state == types.BuildFailed || state == types.BuildNone
}

// changesSpec reports whether the step is an update that raises the object's generation.
func (s *step) changesSpec() bool {
	spec := func(object types.Object) any {
		return reflect.ValueOf(specdir.Plain(s.Kind, object)).Elem().FieldByName("Spec").Interface()
	}
	return s.planned == updated && !equality.Semantic.DeepEqual(spec(s.next()), spec(s.stored))
}

// retargets reports whether the step sends calls somewhere else.
func (s *step) retargets() bool {
	if is[*types.FunctionAlias](s.Key) {
		return s.changesSpec()
	}
	return len(s.blockers) > 0 || s.planned == updated && !equality.Semantic.DeepEqual(kinds.Target(s.next()), kinds.Target(s.stored))
}

// mark gives a declared object the annotations that apply keeps on it.
func mark(object types.Object, owner specdir.Deployment) {
	annotate(object, resource.OwnerUID, owner.UID)
	annotate(object, resource.OwnerName, owner.Name)
	var target any
	if alias, isAlias := object.(*types.FunctionAlias); isAlias {
		target = alias.Spec
	} else if route, isRoute := object.(*types.HTTPTrigger); isRoute {
		target = route.Spec.FunctionReference
	} else {
		return
	}
	encoded, _ := json.Marshal(target) // It has only text and numbers.
	annotate(object, annotationDeclared, fmt.Sprintf("v1:%.12x", sha256.Sum256(encoded)))
}

func annotate(object types.Object, key, value string) {
	if object.GetAnnotations() == nil {
		object.SetAnnotations(map[string]string{})
	}
	object.GetAnnotations()[key] = value
}
