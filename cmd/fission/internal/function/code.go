package function

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

func printCode(ctx context.Context, call *command.Call) error {
	if call.Flags.IsSet("version") {
		return printVersionCode(ctx, call)
	}
	fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	if isContainer(fn) {
		return fmt.Errorf("function %q has no stored code: it runs the image %q", fn.Name, image(fn))
	}
	pkg, err := resource.Of[*types.Package](call).Get(ctx, fn.Spec.Package.PackageRef.Name)
	if err != nil {
		return err
	}
	if versiontext.Lag(fn) != nil && !servesCodeOf(ctx, call, fn, pkg) {
		call.Warnf("this is the stored code, and function %q serves %s; --version %s prints that",
			fn.Name, versiontext.Serving(fn), versiontext.Short(fn.Status.Serving.Version))
	}
	archives := []types.Archive{pkg.Spec.Deployment, pkg.Spec.Source}
	if pkg.Status.BuildStatus != types.BuildNone { // What a build has made is not what the user wrote.
		slices.Reverse(archives)
	}
	for _, code := range archives {
		if !code.Empty() {
			return archive.StoreOf(call).Copy(ctx, call.Out, code)
		}
	}
	return fmt.Errorf("package %q holds no code; give it some with 'fission fn update --code'", pkg.Name)
}

func servesCodeOf(ctx context.Context, call *command.Call, fn *types.Function, pkg *types.Package) bool {
	serving, err := resource.Of[version](call).Get(ctx, fn.Status.Serving.Version)
	return err == nil && equality.Semantic.DeepEqual(serving.Spec.Package, &pkg.Spec)
}

func printVersionCode(ctx context.Context, call *command.Call) error {
	name, err := versions.Named(call, "version", call.Name())
	if err != nil {
		return err
	}
	history, err := versions.Read(ctx, call, call.Name())
	if err != nil {
		return err
	}
	chosen, err := history.Find(name)
	if err != nil {
		return err
	}
	switch code := chosen.Spec.Package; {
	case code == nil:
		return fmt.Errorf("version %q holds no code; 'fission fn versions -o yaml' shows the image or package that it runs", name)
	case code.Source.Empty():
		return archive.StoreOf(call).Copy(ctx, call.Out, code.Deployment)
	default:
		return archive.StoreOf(call).Copy(ctx, call.Out, code.Source)
	}
}
