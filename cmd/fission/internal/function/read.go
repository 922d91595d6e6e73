package function

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func view() resource.View[*types.Function] {
	type columns = []output.Column[*types.Function]
	return resource.View[*types.Function]{
		Columns: slices.Concat(columns{
			output.Col("ENV", func(f *types.Function) any { return f.Spec.Environment.Name }),
			output.Col("EXECUTORTYPE", func(f *types.Function) any { return f.Spec.Executor() }),
			output.Col("MINSCALE", func(f *types.Function) any { return strategy(f).MinScale }),
			output.Col("MAXSCALE", func(f *types.Function) any { return strategy(f).MaxScale }),
		}, resource.LimitColumns(limits), columns{
			output.Col("SECRETS", func(f *types.Function) any { return mountNames(f.Spec.Secrets) }),
			output.Col("CONFIGMAPS", func(f *types.Function) any { return mountNames(f.Spec.ConfigMaps) }),
			resource.ReadyColumn[*types.Function](),
		}),
		Wide: columns{
			output.Col("PACKAGE", func(f *types.Function) any { return f.Spec.Package.PackageRef.Name }),
			output.Col("ENTRYPOINT", func(f *types.Function) any { return f.Spec.Package.FunctionName }),
			output.Col("IMAGE", func(f *types.Function) any { return image(f) }),
		},
	}
}

func mountNames(mounts []types.MountReference) string {
	return output.Join(mounts, ",", func(mount types.MountReference) string { return mount.Name })
}

func printCode(ctx context.Context, call *command.Call) error {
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

func printMetadata(ctx context.Context, call *command.Call) error {
	fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	return resource.Show(call, fn, func() error {
		fields := resource.MetadataFields(fn)
		fields.Add("UID", fn.UID)
		fields.Add("Environment", fn.Spec.Environment.Name)
		fields.Add("Package", fn.Spec.Package.PackageRef.Name)
		fields.Add("Image", image(fn))
		_, err := fmt.Fprint(call.Out, fields)
		return err
	})
}

func listInstances(ctx context.Context, call *command.Call) error {
	return resource.ListInstances[*types.Function](ctx, call, instanceFilter(call))
}

func instanceFilter(call *command.Call) wire.InstanceFilter {
	return wire.InstanceFilter{Namespace: call.Namespace, Function: call.Name()}
}
