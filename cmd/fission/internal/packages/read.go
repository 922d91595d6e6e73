package packages

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

func view() resource.View[*types.Package] {
	return resource.View[*types.Package]{
		Columns: []output.Column[*types.Package]{
			output.Col("BUILD_STATUS", func(p *types.Package) any { return p.Status.BuildStatus }),
			output.Col("ENV", func(p *types.Package) any { return p.Spec.Environment.Name }),
			output.Col("LASTUPDATEDAT", func(p *types.Package) any { return p.Status.LastUpdateTimestamp.UTC().Format(time.RFC3339) }),
			resource.ReadyColumn[*types.Package](),
		},
	}
}

func list(ctx context.Context, call *command.Call) error {
	status := types.BuildStatus(call.Flags.String("status"))
	known := []types.BuildStatus{"", types.BuildPending, types.BuildRunning, types.BuildSucceeded, types.BuildFailed, types.BuildNone}
	if !slices.Contains(known, status) {
		return command.Usagef("--status: %q is not one of %s", status, known[1:])
	}
	var packages []*types.Package
	var err error
	if call.Flags.Bool("orphan") {
		packages, err = listOrphans(ctx, call)
	} else {
		packages, err = resource.Select(ctx, call, resource.All[*types.Package])
	}
	if err != nil {
		return err
	}
	return view().Print(call, slices.DeleteFunc(packages, func(pkg *types.Package) bool {
		return status != "" && pkg.Status.BuildStatus != status
	}))
}

// listOrphans returns the packages that no function uses.
func listOrphans(ctx context.Context, call *command.Call) ([]*types.Package, error) {
	// Packages are listed first, so that one made with its function in between is no orphan.
	packages, err := resource.Select(ctx, call, resource.All[*types.Package])
	if err != nil {
		return nil, err
	}
	functions, err := resource.Select(ctx, call, resource.All[*types.Function])
	if err != nil {
		return nil, err
	}
	used := map[[2]string]bool{}
	for _, fn := range functions {
		used[[2]string{fn.Namespace, fn.Spec.Package.PackageRef.Name}] = true
	}
	return slices.DeleteFunc(packages, func(pkg *types.Package) bool { return used[[2]string{pkg.Namespace, pkg.Name}] }), nil
}

func info(ctx context.Context, call *command.Call) error {
	pkg, err := resource.Of[*types.Package](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	return resource.Show(call, pkg, func() error {
		users, err := resource.PackageUsers(ctx, call, pkg.Namespace, pkg.Name)
		if err != nil {
			return err
		}
		fields := resource.MetadataFields(pkg)
		fields.Add("Environment", pkg.Spec.Environment.Name)
		fields.Add("Deployment", archive.Describe(pkg.Spec.Deployment))
		fields.Add("Source", archive.Describe(pkg.Spec.Source))
		fields.Add("Build command", pkg.Spec.BuildCommand)
		fields.Add("Status", pkg.Status.BuildStatus)
		fields.Add("Functions", output.Join(users, ", ", (*types.Function).GetName))
		fields.Add("Conditions", resource.Conditions(pkg))
		fields.Add("Build Logs", pkg.Status.BuildLog)
		_, err = fmt.Fprint(call.Out, fields)
		return err
	})
}

func getSource(ctx context.Context, call *command.Call) error {
	return save(ctx, call, "source", func(spec types.PackageSpec) types.Archive { return spec.Source })
}

func getDeployment(ctx context.Context, call *command.Call) error {
	return save(ctx, call, "deployment", func(spec types.PackageSpec) types.Archive { return spec.Deployment })
}

func save(ctx context.Context, call *command.Call, part string, choose func(types.PackageSpec) types.Archive) error {
	pkg, err := resource.Of[*types.Package](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	chosen := choose(pkg.Spec)
	if chosen.Empty() {
		return fmt.Errorf("package %q has no %s archive; 'fission pkg info' shows what it has", pkg.Name, part)
	}
	return archive.StoreOf(call).Save(ctx, call.Out, call.Flags.String("output"), chosen)
}
