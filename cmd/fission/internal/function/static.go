package function

import (
	"context"
	"path"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// staticRequestsPerPod lets one instance serve all the files of several pages at once.
const staticRequestsPerPod = 100

// suitStatic adapts a new function that only serves files. With the default of one request at a
// time, a single page would start an instance for each file that it links to.
func suitStatic(ctx context.Context, call *command.Call, fn *types.Function) {
	// An environment that is missing is reported later.
	env, err := resource.Of[*types.Environment](call).Get(ctx, fn.Spec.Environment.Name)
	if err != nil || runner.BuiltIn(env.Spec.Runtime.Image) != "static" {
		return
	}
	if !call.Flags.IsSet("requestsperpod") && !fn.Spec.OnceOnly {
		fn.Spec.RequestsPerPod = staticRequestsPerPod
	}
	if call.Flags.IsSet("url") && !call.Flags.IsSet("code") && path.Ext(fn.Spec.Package.FunctionName) == "" {
		call.Warnf("--url matches one path, so it serves only an --entrypoint that is one file; serve a folder with --prefix")
	}
}
