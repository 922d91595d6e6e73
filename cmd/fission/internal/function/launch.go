package function

import (
	"context"
	"fmt"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// launch is the part of a function that has to suit its code.
type launch struct {
	pkg, entryPoint string
	environment     types.EnvironmentReference
}

func launchOf(fn *types.Function) launch {
	return launch{fn.Spec.Package.PackageRef.Name, fn.Spec.Package.FunctionName, fn.Spec.Environment}
}

func (l launch) applyTo(fn *types.Function) {
	fn.Spec.Package.FunctionName, fn.Spec.Environment = l.entryPoint, l.environment
}

// holdBack is for a new launch that is meant for code which has yet to be built, while the old code
// serves. With --wait, it gives the function its old one again, and returns the new.
func holdBack(call *command.Call, fn *types.Function, was launch, pkg *types.Package) *launch {
	next := launchOf(fn)
	if pkg == nil || next.pkg != was.pkg || next.entryPoint == was.entryPoint && next.environment.Name == was.environment.Name ||
		pkg.Spec.Deployment.Empty() || !buildstate.Unfinished(buildstate.Current(pkg)) {
		return nil
	}
	if !call.Flags.Bool("wait") {
		call.Warnf("the new entry point or environment applies at once, to the old code; with --wait, it would apply once the build has succeeded")
		return nil
	}
	was.applyTo(fn)
	return &next
}

func (l launch) applyAfterBuild(ctx context.Context, call *command.Call, pkg *types.Package) error {
	if err := packages.FollowBuild(ctx, call, pkg); err != nil {
		return fmt.Errorf("%w\nThe function keeps its earlier entry point and environment; give the new ones again with the next update", err)
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(fn *types.Function) error {
			l.applyTo(fn)
			return nil
		})
		return err
	})
}
