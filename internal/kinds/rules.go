package kinds

import (
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/fission-bundle/types"
)

// Claims lists what an object must be alone in having: for a route, each method on its host and
// path. Parameter names and escapes do not count, since /a/{x} and /%61/{y} take the same requests.
//
// Claims are stored, so their text is part of the store's format.
func Claims(object types.Object) []string {
	route, ok := object.(*types.HTTPTrigger)
	if !ok {
		return nil
	}
	place := strings.ToLower(route.Spec.Host) + respell(route.Spec.Prefix)
	if route.Spec.Prefix != "" {
		place = "prefix " + place
	} else {
		parts, _ := types.ParseTemplate(route.Spec.RelativeURL) // A bad template takes no request.
		for _, part := range parts {
			if place += respell(part.Literal); part.Param != "" {
				place += "{" + part.Pattern + "}"
			}
		}
	}
	var claims []string
	for _, method := range route.Spec.AllMethods() {
		claims = append(claims, method+" "+place)
	}
	return claims
}

// respell gives every spelling of a path the same escapes.
func respell(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if decoded, err := url.PathUnescape(segment); err == nil {
			segment = decoded
		}
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}

// DropEmptySections removes the optional sections of a spec that hold nothing, since Fission's
// files write {} for "not set". A function's add-ons stay: versioning, say, is turned on by {}.
func DropEmptySections(object types.Object) {
	switch o := object.(type) {
	case *types.Package:
		dropEmpty(&o.Spec.Source.OCI, &o.Spec.Deployment.OCI)
	case *types.Function:
		dropEmpty(&o.Spec.PodSpec)
		dropEmpty(&o.Spec.InvokeStrategy.ExecutionStrategy.Behavior)
	case *types.Environment:
		dropEmpty(&o.Spec.Runtime.Container, &o.Spec.Builder.Container)
		dropEmpty(&o.Spec.Runtime.PodSpec, &o.Spec.Builder.PodSpec)
	case *types.HTTPTrigger:
		dropEmpty(&o.Spec.CORS)
		dropEmpty(&o.Spec.RouteConfig)
	case *types.MessageQueueTrigger:
		dropEmpty(&o.Spec.PodSpec)
	}
}

func dropEmpty[T any](sections ...**T) {
	for _, section := range sections {
		if equality.Semantic.DeepEqual(*section, new(T)) {
			*section = nil
		}
	}
}

// InitializeStatus fills in the part of a new object's empty status that no role has to work out.
func InitializeStatus(object types.Object) {
	if pkg, isPackage := object.(*types.Package); isPackage {
		pkg.Status.BuildStatus = BuildStatus(pkg)
		pkg.Status.LastUpdateTimestamp = pkg.CreationTimestamp
	}
}

// Reported reports whether some role keeps the status of objects of this kind.
func Reported(object types.Object) bool {
	_, isVersion := object.(*types.FunctionVersion)
	_, isResource := object.(types.Resource)
	return isResource && !isVersion
}

// Deliveries returns that part of a trigger's status, or nil for a kind that has none.
func Deliveries(object types.Object) *types.Deliveries {
	switch trigger := object.(type) {
	case *types.TimeTrigger:
		return &trigger.Status.Deliveries
	case *types.MessageQueueTrigger:
		return &trigger.Status.Deliveries
	case *types.KubernetesWatchTrigger:
		return &trigger.Status.Deliveries
	}
	return nil
}

// BuildStatus is the state that a package's archives put it in before any build.
func BuildStatus(pkg *types.Package) types.BuildStatus {
	switch {
	case !pkg.Spec.Deployment.Empty():
		return types.BuildNone
	case !pkg.Spec.Source.Empty():
		return types.BuildPending
	}
	return types.BuildFailed
}

// TakeWhatRuns copies the fields of a function that decide what an instance runs. The others are settings, which need no new instance.
func TakeWhatRuns(to, from *types.FunctionSpec) {
	to.Environment, to.Package, to.Resources, to.PodSpec, to.OnceOnly = from.Environment, from.Package, from.Resources, from.PodSpec, from.OnceOnly
	to.Secrets, to.ConfigMaps, to.Env, to.EnvFrom = from.Secrets, from.ConfigMaps, from.Env, from.EnvFrom
	to.InvokeStrategy.ExecutionStrategy.ExecutorType = from.InvokeStrategy.ExecutionStrategy.ExecutorType
}

// Destinations lists the references to the functions that get the outcomes of a function's asynchronous calls.
func Destinations(fn *types.Function) (refs []*types.FunctionReference) {
	if invocation := fn.Spec.Invocation; invocation != nil {
		for _, destination := range []*types.Destination{invocation.OnSuccess, invocation.OnFailure} {
			if destination != nil && destination.Function != nil {
				refs = append(refs, destination.Function)
			}
		}
	}
	return refs
}
