package resource

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/types"
)

// runningVersions lists the versions that take calls and that use something, but for those of the functions that are known to.
func runningVersions(ctx context.Context, call *command.Call, uses func(*types.Function) bool, known []*types.Function) ([]*types.FunctionVersion, error) {
	versions, err := Select(ctx, call, func(v *types.FunctionVersion) bool {
		then := &types.Function{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.Spec.FunctionName}, Spec: v.Spec.Snapshot}
		return uses(then) && !slices.ContainsFunc(known, func(fn *types.Function) bool { return fn.Name == then.Name })
	})
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	named, functions := sets.New[string](), sets.New[string]()
	err = cmp.Or(
		collect(ctx, call, named, func(fn *types.Function) []string {
			functions.Insert(fn.Name)
			return []string{fn.Status.Serving.Version}
		}),
		collect(ctx, call, named, func(a *types.FunctionAlias) []string {
			return []string{a.Status.ResolvedVersion, a.Spec.SecondaryVersion}
		}),
		collect(ctx, call, named, func(t *types.HTTPTrigger) []string { return []string{t.Spec.FunctionReference.Version} }),
		collect(ctx, call, named, func(t *types.TimeTrigger) []string { return []string{t.Spec.FunctionReference.Version} }),
		collect(ctx, call, named, func(t *types.MessageQueueTrigger) []string { return []string{t.Spec.FunctionReference.Version} }),
		collect(ctx, call, named, func(t *types.KubernetesWatchTrigger) []string { return []string{t.Spec.FunctionReference.Version} }),
	)
	return slices.DeleteFunc(versions, func(v *types.FunctionVersion) bool {
		return !named.Has(v.Name) || !functions.Has(v.Spec.FunctionName) // A deleted function's are on their way out.
	}), err
}

func collect[T types.Object](ctx context.Context, call *command.Call, into sets.Set[string], names func(T) []string) error {
	objects, err := Select(ctx, call, All[T])
	for _, object := range objects {
		into.Insert(names(object)...)
	}
	return err
}
