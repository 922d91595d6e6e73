package resource

import (
	"context"
	"errors"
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

// Dependents lists the functions of a namespace that refer to an object.
func Dependents(ctx context.Context, call *command.Call, kind kinds.Kind, namespace, name string) ([]*types.Function, error) {
	if kind.Name == "Package" {
		return PackageUsers(ctx, call, namespace, name)
	} else if kind.Name != "Environment" && !kind.Native() {
		return nil, nil
	}
	list, err := client.Of[*types.Function](call.Resources, namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	keep := func(fn *types.Function) bool { return fn.Spec.Environment.Name == name }
	if kind.Native() {
		if keep, err = usersOf(ctx, call, configure.Source{Secret: kind.Name == "Secret", Namespace: namespace, Name: name}); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(list.Items, func(fn *types.Function) bool { return !keep(fn) }), nil
}

// usersOf returns the test of whether a function uses a secret or a config map, itself or through its environment.
func usersOf(ctx context.Context, call *command.Call, source configure.Source) (func(*types.Function) bool, error) {
	isSource := func(use configure.Use) bool { return use.Source == source }
	environments, err := call.Resources.Environments(source.Namespace).List(ctx, metav1.ListOptions{})
	inherits := map[string]bool{}
	for _, env := range environments.Items {
		inherits[env.Name] = slices.ContainsFunc(configure.EnvironmentUses(env), isSource)
	}
	return func(fn *types.Function) bool {
		return inherits[fn.Spec.Environment.Name] || slices.ContainsFunc(configure.FunctionUses(fn), isSource)
	}, err
}

// Refusal is why a function's stored spec has not gone live, with the runtime's own words. It is nil if
// it has, or still may, and if all that is amiss is a build.
func Refusal(fn *types.Function) error {
	condition := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionUpToDate)
	if condition == nil || condition.Status != metav1.ConditionFalse ||
		condition.Reason == types.ReasonBuildFailed && fn.Status.Revision == fn.Status.Serving.Revision {
		return nil
	}
	return fmt.Errorf("function %q: %s", fn.Name, condition.Message)
}

// Refusals joins those of several functions, which are often alike.
func Refusals(functions []*types.Function) error {
	const most = 3
	refused := slices.DeleteFunc(slices.Clone(functions), func(fn *types.Function) bool { return Refusal(fn) == nil })
	var failures []error
	for _, fn := range refused[:min(most, len(refused))] {
		failures = append(failures, Refusal(fn))
	}
	if len(refused) > most {
		failures = append(failures, fmt.Errorf("it has not gone live for %s either; see: fission fn describe", Mention(refused[most:])))
	}
	return errors.Join(failures...)
}

// missedChange reports whether a function that was stuck before a change has not taken that change even for the code that serves.
func missedChange(before, after *types.Function) bool {
	return after.Status.Revision != before.Status.Revision && after.Status.Serving.Revision == before.Status.Serving.Revision
}
