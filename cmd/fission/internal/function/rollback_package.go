package function

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// packageOf returns nil for a package that does not exist, and for a container function's empty name.
func packageOf(ctx context.Context, call *command.Call, name string) (*types.Package, error) {
	if name == "" {
		return nil, nil
	}
	pkg, err := resource.Of[*types.Package](call).Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return pkg, err
}

// packageFor returns a package with a version's code: a stored one, or one that has no UID yet.
// A container's version has none.
func packageFor(ctx context.Context, call *command.Call, fn *types.Function, target version) (*types.Package, error) {
	named, code := target.Spec.Snapshot.Package.PackageRef.Name, target.Spec.Package
	if target.Spec.Snapshot.Executor() == types.ExecutorContainer {
		return nil, nil
	}
	if code == nil {
		return resource.Of[*types.Package](call).Get(ctx, named)
	}
	for _, name := range slices.Compact([]string{named, fn.Spec.Package.PackageRef.Name}) {
		if pkg, err := packageOf(ctx, call, name); err != nil || pkg != nil && holds(pkg, code) {
			return pkg, err
		}
	}
	pkg := &types.Package{ObjectMeta: call.Meta(packages.UniqueName(fn.Name)), Spec: *code.DeepCopy()}
	pkg.Annotations = map[string]string{versions.RestoredFrom: target.Name}
	if !code.Source.Empty() { // It counts as built, so its source stays the code to show, export and build upon.
		buildstate.Deploy(pkg, code.Deployment)
	}
	return pkg, nil
}

// holds reports whether a package has exactly that code, and no build that would replace or hold it up.
func holds(pkg *types.Package, code *types.PackageSpec) bool {
	state := buildstate.Current(pkg).Status.BuildStatus
	return equality.Semantic.DeepEqual(&pkg.Spec, code) && (state == types.BuildNone || state == types.BuildSucceeded)
}

// leavePackage deletes the packages of earlier rollbacks that nothing uses now, and tells of any other
// that the function has left.
func leavePackage(ctx context.Context, call *command.Call, history versions.History, after *types.Function) error {
	left, now := history.Function.Spec.Package.PackageRef.Name, after.Spec.Package.PackageRef.Name
	former := []string{left}
	for _, v := range history.Versions {
		former = append(former, v.Spec.Snapshot.Package.PackageRef.Name)
	}
	slices.Sort(former)
	for _, name := range slices.Compact(former) {
		pkg, err := packageOf(ctx, call, name)
		if err != nil {
			return err
		} else if pkg == nil || name == now {
			continue
		}
		switch users, err := resource.PackageUsers(ctx, call, pkg.Namespace, name); {
		case err != nil:
			return err
		case len(users) == 0 && versions.RestoredFor(pkg) != "":
			err := resource.Of[*types.Package](call).Delete(ctx, name, metav1.Preconditions{UID: &pkg.UID})
			if err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("package %q, of an earlier rollback, could not be deleted: %w", name, err)
			}
			fmt.Fprintf(call.Out, "Package '%s' deleted\n", name)
		case name == left:
			call.Warnf("function %q has left package %q, which is unchanged, and no longer follows its updates; "+
				"to go back to it: fission fn update -n %s --name %[1]s --pkg %[2]s", after.Name, left, after.Namespace)
		}
	}
	return nil
}
