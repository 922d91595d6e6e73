package packages

import (
	"context"
	"fmt"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// AwaitBuild shows the log of a package's build, and returns its outcome. The result may not be live yet.
func AwaitBuild(ctx context.Context, call *command.Call, pkg *types.Package) error {
	fmt.Fprintf(call.Out, "Building package '%s'\n", pkg.Name)
	return awaitBuild(ctx, call, buildstate.Current(pkg))
}
