package function

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/fission-bundle/cmd/fission/internal/alias"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

func rollbackVerb() command.Command {
	return command.Command{
		Names:   "rollback",
		Summary: "Give a function the code and settings of an earlier version, or move an alias back",
		Examples: []string{
			"fission fn rollback --name hello",
			"fission fn rollback --name hello --to 3",
			"fission fn rollback --name hello --alias prod",
		},
		Flags: []cli.Flag{
			resource.NameFlag[*types.Function](),
			command.Text("to", "the `VERSION` to go back to (default: the one before, or after a failed update, the one that serves)"),
			command.Text("alias", "move this `ALIAS` back, and leave the function as it is"),
			command.Switch("detach", "take it from the spec directory that owns it, so that 'spec apply' does not undo the rollback"),
			&cli.BoolFlag{Name: "wait", Hidden: true}, // That is what it does anyway.
		},
		Run: rollBack,
	}
}

func rollBack(ctx context.Context, call *command.Call) (err error) {
	if call.Flags.IsSet("alias") && call.Flags.String("alias") == "" { // A script's unset variable must not mean the function itself.
		return command.Usagef("--alias cannot be empty")
	}
	var to string
	if call.Flags.IsSet("to") {
		if to, err = versions.Named(call, "to", call.Name()); err != nil {
			return err
		}
	}
	history, err := versions.Read(ctx, call, call.Name())
	if err != nil {
		return err
	}
	if name := call.Flags.String("alias"); name != "" {
		return alias.RollBack(ctx, call, history, name, to)
	}
	target, err := rollbackTarget(history, to)
	if err != nil {
		return err
	}
	if fn := history.Function; to == "" && target.Name == fn.Status.Serving.Version && len(fn.Validate()) == 0 {
		// Giving up an update changes nothing that is live, and settings are live whatever became of it.
		runs := target.Spec.Snapshot
		target = target.DeepCopy()
		target.Spec.Snapshot = *fn.Spec.DeepCopy()
		kinds.TakeWhatRuns(&target.Spec.Snapshot, &runs)
	}
	return restore(ctx, call, history, target)
}

func rollbackTarget(history versions.History, to string) (version, error) {
	fn := history.Function
	if to != "" {
		return history.Find(to)
	} else if versiontext.Lag(fn) != nil {
		return history.Find(fn.Status.Serving.Version)
	}
	newest, err := history.Newest()
	if err != nil || fn.Status.Serving.Version == "" { // Nothing serves once its package is deleted, say.
		return newest, err
	}
	for _, earlier := range slices.Backward(history.Versions) {
		if len(versions.Compare(&earlier.Spec, &newest.Spec).Runs) > 0 {
			return earlier, nil
		}
	}
	return nil, fmt.Errorf("function %q has no earlier version that runs anything else than %s does; "+
		"to restore a version's settings, name it with --to", fn.Name, versiontext.Short(newest.Name))
}

// restore makes one update of the function, and alters no package.
func restore(ctx context.Context, call *command.Call, history versions.History, target version) error {
	before, short := history.Function, versiontext.Short(target.Name)
	pkg, err := packageFor(ctx, call, before, target)
	if err != nil {
		return err
	}
	detaches := call.Flags.Bool("detach") && versions.InSpecs(before)
	if equality.Semantic.DeepEqual(restoredSpec(before, target, pkg), before.Spec) && !detaches {
		if refusal := resource.Refusal(before); refusal != nil {
			return fmt.Errorf("function %q has the spec and code of %s already. Its environment, secrets and config maps are no part "+
				"of a version, so change back the one at fault.\n%w", before.Name, short, refusal)
		}
		if before.Status.Serving.Version == "" {
			return fmt.Errorf("function %q has the spec and code of %s already, and does not serve; see: fission fn describe -n %s --name %[1]s",
				before.Name, short, before.Namespace)
		}
		fmt.Fprintf(call.Out, "Function '%s' has the spec and code of %s already\n", before.Name, short)
		return nil
	}
	var after *types.Function
	err = resource.Write(ctx, call, func(changes *resource.Changes) (err error) {
		if pkg != nil && pkg.UID == "" {
			if pkg, err = resource.Create(ctx, changes, pkg); err != nil {
				return err
			}
		}
		after, err = resource.Update(ctx, changes, before.Name, func(fn *types.Function) error {
			if fn.UID != before.UID || fn.Generation != before.Generation {
				return fmt.Errorf("function %q was changed meanwhile, and is not rolled back; see 'fission fn versions', and try again", fn.Name)
			}
			fn.Spec = restoredSpec(fn, target, pkg)
			versions.Detach(call, fn)
			return nil
		})
		return err
	})
	if after != nil { // It is stored, even if it does not load.
		err = errors.Join(err, leavePackage(ctx, call, history, after))
	}
	if err != nil {
		return err
	}
	current, _, err := ensureVersion(ctx, call)
	if err != nil {
		return fmt.Errorf("function %q has the spec and code of %s, and no version of them yet: %w", before.Name, short, err)
	}
	if current.Name != target.Name {
		short += ", and serves it as " + versiontext.Short(current.Name)
	}
	fmt.Fprintf(call.Out, "Function '%s' rolled back to %s\n", before.Name, short)
	if changed := versions.Compare(&types.FunctionVersionSpec{Snapshot: before.Spec}, &types.FunctionVersionSpec{Snapshot: after.Spec}).Settings; len(changed) > 0 {
		call.Warnf("these settings are now as %s had them too: %s", versiontext.Short(target.Name), strings.Join(changed, ", "))
	}
	return nil
}

// restoredSpec keeps the function's versioning, since an older one might prune versions.
func restoredSpec(fn *types.Function, target version, pkg *types.Package) types.FunctionSpec {
	spec := *target.Spec.Snapshot.DeepCopy()
	spec.Versioning = fn.Spec.Versioning
	switch present := fn.Spec.Package.PackageRef; {
	case pkg == nil:
	case pkg.Name == present.Name:
		spec.Package.PackageRef = present
	default:
		spec.Package.PackageRef = types.PackageRef{Name: pkg.Name, Namespace: pkg.Namespace, ResourceVersion: pkg.ResourceVersion}
	}
	return spec
}
