package resource

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// liveTimeout is how long roles may take to act on a change, apart from loading code.
const liveTimeout = 30 * time.Second

// AwaitLive returns an object once the next request will see it, and nil once it will miss one that
// is gone. By then each function that it concerns has taken its update or refused it: see [Refusal].
func AwaitLive(ctx context.Context, call *command.Call, kind kinds.Kind, namespace, name string) (types.Object, error) {
	for told := false; ; told = true {
		object, err := call.Platform.AwaitLive(ctx, kind, namespace, name, liveTimeout)
		if err == nil {
			return object, nil
		}
		// The pool manager bounds each load, and its limit is the one that the user has set.
		if !wire.IsStillLoading(err) {
			return nil, fmt.Errorf("the change to %s %q is stored, not yet live: %w\n%s", kind.Noun, name, err,
				"It takes effect when the platform catches up; 'fission check' shows the state of each part.")
		}
		if !told {
			fmt.Fprintln(call.Err, "Waiting for the update to load. Until then, what served before goes on serving.")
		}
	}
}

// Dependents lists the functions of a namespace that are, or refer to, an object.
func Dependents(ctx context.Context, call *command.Call, kind kinds.Kind, namespace, name string) ([]*types.Function, error) {
	if !slices.Contains([]string{"Package", "Environment", "Secret", "ConfigMap"}, kind.Name) {
		return nil, nil
	}
	list, err := client.Of[*types.Function](call.Resources, namespace).List(ctx, metav1.ListOptions{})
	return slices.DeleteFunc(list.Items, func(fn *types.Function) bool { return !refersTo(fn, kind, name) }), err
}

func refersTo(fn *types.Function, kind kinds.Kind, name string) bool {
	switch kind.Name {
	case "Package":
		return fn.Spec.Package.PackageRef.Name == name
	case "Environment":
		return fn.Spec.Environment.Name == name
	}
	source := configure.Source{Secret: kind.Name == "Secret", Namespace: fn.Namespace, Name: name}
	return slices.ContainsFunc(configure.FunctionUses(fn), func(use configure.Use) bool { return use.Source == source })
}

// Refusal is why a function's stored spec has not gone live, with the runtime's own words. It is nil if
// it has, or still may.
func Refusal(fn *types.Function) error {
	condition := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionUpToDate)
	if condition == nil || condition.Status != metav1.ConditionFalse {
		return nil
	}
	return fmt.Errorf("function %q: %s", fn.Name, condition.Message)
}
