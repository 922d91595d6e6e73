package kinds

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/types"
)

// Claims lists what an object must be alone in having: for a route, each method on its host and
// path. Parameter names do not count, since /a/{x} and /a/{y} take the same requests.
//
// Claims are stored, so their text is part of the store's format.
func Claims(object types.Object) []string {
	route, ok := object.(*types.HTTPTrigger)
	if !ok {
		return nil
	}
	place := strings.ToLower(route.Spec.Host) + route.Spec.Prefix
	if route.Spec.Prefix != "" {
		place = "prefix " + place
	} else {
		parts, _ := types.ParseTemplate(route.Spec.RelativeURL) // A bad template takes no request.
		for _, part := range parts {
			if place += part.Literal; part.Param != "" {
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

// InitializeStatus fills in the part of a new object's empty status that no role has to work out.
func InitializeStatus(object types.Object) {
	if pkg, isPackage := object.(*types.Package); isPackage {
		pkg.Status.BuildStatus = BuildStatus(pkg)
		pkg.Status.LastUpdateTimestamp = pkg.CreationTimestamp
	}
	if !ActedOn(object) {
		object.(types.Resource).Observed().Conditions = []metav1.Condition{{
			Type:               types.ConditionReady,
			Status:             metav1.ConditionFalse,
			Reason:             types.ReasonUnsupported,
			Message:            "this version stores resources of this kind, but does not act on them",
			LastTransitionTime: object.GetCreationTimestamp(),
		}}
	}
}

// ActedOn reports whether some role follows objects of this kind, and keeps their status.
func ActedOn(object types.Object) bool {
	switch object.(type) {
	case *types.TimeTrigger, *types.MessageQueueTrigger, *types.KubernetesWatchTrigger, *types.CanaryConfig:
		return false
	}
	return true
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
