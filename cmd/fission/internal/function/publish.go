package function

import (
	"context"
	"fmt"
	"maps"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

// Every conflict means that another has published, which leaves little or nothing to do.
const publishAttempts = 10

func publishVerb() command.Command {
	return command.Command{
		Names:    "publish",
		Summary:  "Make sure that a version has the function's present settings, and describe it",
		Examples: []string{"fission fn publish --name hello --description 'Before the sale'"},
		Flags: []cli.Flag{
			resource.NameFlag[*types.Function](),
			command.Text("description", "the `TEXT` that 'fn versions' shows for it; an empty value removes it"),
			command.Switch("wait", "wait for a build or an update that is on its way"),
		},
		Run: publish,
	}
}

func publish(ctx context.Context, call *command.Call) error {
	if call.Flags.Bool("wait") {
		if err := awaitUpdate(ctx, call); err != nil {
			return err
		}
	}
	current, isNew, err := ensureVersion(ctx, call)
	if err != nil {
		return err
	}
	if text := call.Flags.String("description"); call.Flags.IsSet("description") && text != current.Annotations[types.AnnotationDescription] {
		// The changes are not settled, since no call depends on a description.
		_, err = resource.Update(ctx, &resource.Changes{Call: call}, current.Name, func(v version) error {
			if metav1.SetMetaDataAnnotation(&v.ObjectMeta, types.AnnotationDescription, text); text == "" {
				delete(v.Annotations, types.AnnotationDescription)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("version %q is published, but its description is not: %w", current.Name, err)
		}
	}
	if isNew {
		fmt.Fprintf(call.Out, "version '%s' published\n", current.Name)
	} else {
		fmt.Fprintf(call.Out, "version '%s' is the function as it is now\n", current.Name)
	}
	return nil
}

// awaitUpdate returns when the function's build, and then its loading, have ended.
func awaitUpdate(ctx context.Context, call *command.Call) error {
	fn, err := versions.Function(ctx, call, call.Name())
	if err != nil {
		return err
	}
	if pkg, err := packageOf(ctx, call, fn.Spec.Package.PackageRef.Name); err != nil {
		return err
	} else if pkg != nil && buildstate.Unfinished(buildstate.Current(pkg)) {
		if err := packages.FollowBuild(ctx, call, pkg); err != nil {
			return err
		}
	}
	_, err = resource.AwaitLive(ctx, call, kinds.Of[*types.Function](), fn.Namespace, fn.Name)
	return err
}

// ensureVersion returns the version that has the function's stored spec. The platform publishes every
// change to what runs, so one is new only for settings that restart nothing.
func ensureVersion(ctx context.Context, call *command.Call) (current version, isNew bool, err error) {
	for range publishAttempts {
		history, err := versions.Read(ctx, call, call.Name())
		if err != nil {
			return nil, false, err
		}
		fn := history.Function
		newest, err := history.Newest()
		if err != nil {
			return nil, false, err
		}
		if lag := versiontext.Lag(fn); lag != nil {
			return nil, false, refuseToPublish(fn, lag)
		} else if fn.Status.Serving.Version == "" {
			return nil, false, fmt.Errorf("only what serves can be published, and function %q serves nothing; see: fission fn describe -n %s --name %[1]s", fn.Name, fn.Namespace)
		}
		next := successor(newest, fn)
		if difference := versions.Compare(&newest.Spec, &next.Spec); difference.Empty() {
			return newest, false, nil
		}
		if next, err = resource.Of[version](call).Create(ctx, next); apierrors.IsAlreadyExists(err) {
			continue
		} else if err != nil {
			return nil, false, err
		}
		_, err = resource.AwaitLive(ctx, call, kinds.Of[version](), next.Namespace, next.Name)
		return next, true, err
	}
	return nil, false, fmt.Errorf("the name for the next version of function %q is taken each time; try again", call.Name())
}

func refuseToPublish(fn *types.Function, lag *metav1.Condition) error {
	remedy := "Pass --wait to publish once the update is live."
	if lag.Status == metav1.ConditionFalse {
		remedy = "Mend the update, or give it up with 'fission fn rollback'."
	}
	return fmt.Errorf("only what serves can be published, and function %q serves %s: %s\n%s", fn.Name, versiontext.Serving(fn), lag.Message, remedy)
}

// successor is the newest version's code with the function's spec.
func successor(newest version, fn *types.Function) version {
	next := &types.FunctionVersion{Spec: *newest.Spec.DeepCopy()}
	next.Spec.Sequence++
	next.Spec.Snapshot, next.Spec.FunctionGeneration, next.Spec.PublishedAt = fn.Spec, fn.Generation, metav1.Now()
	next.Name, next.Namespace = types.VersionName(fn.Name, next.Spec.Sequence), fn.Namespace
	next.Labels, next.OwnerReferences = maps.Clone(newest.Labels), newest.OwnerReferences
	return next
}
