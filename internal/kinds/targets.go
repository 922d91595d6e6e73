package kinds

import "example.com/fission-bundle/types"

// Target returns the reference of a trigger, and nil for any other object.
func Target(object types.Object) *types.FunctionReference {
	switch o := object.(type) {
	case *types.HTTPTrigger:
		return &o.Spec.FunctionReference
	case *types.TimeTrigger:
		return &o.Spec.FunctionReference
	case *types.MessageQueueTrigger:
		return &o.Spec.FunctionReference
	case *types.KubernetesWatchTrigger:
		return &o.Spec.FunctionReference
	}
	return nil
}

// Targets names the functions that an object sends calls to, and reports whether its kind sends any.
func Targets(object types.Object) (functions []string, sendsCalls bool) {
	switch o := object.(type) {
	case *types.FunctionAlias:
		return []string{o.Spec.FunctionName}, true
	case *types.Function:
		for _, destination := range Destinations(o) {
			functions = append(functions, destination.Name)
		}
		return functions, true
	}
	if ref := Target(object); ref != nil {
		return ref.Names(), true
	}
	return nil, false
}
