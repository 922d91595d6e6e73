package function

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/versiontext"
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
		Last: columns{output.Col("SERVING", func(f *types.Function) any { return versiontext.Serving(f) })},
	}
}

func mountNames(mounts []types.MountReference) string {
	return output.Join(mounts, ",", func(mount types.MountReference) string { return mount.Name })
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
