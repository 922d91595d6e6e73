package packages

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

func rebuild(ctx context.Context, call *command.Call) error {
	pkg, err := requestBuild(ctx, call, call.Name())
	if err != nil {
		return err
	}
	return FollowBuild(ctx, call, pkg)
}

// insistOnSource is for an update that gives source alone. That is meant to run, even if it has
// failed before, or was passed over for a deployment. A URL with no checksum may have changed.
func insistOnSource(ctx context.Context, call *command.Call, pkg *types.Package) (*types.Package, error) {
	unpinned := pkg.Spec.Source.URL != "" && pkg.Spec.Source.Checksum.Sum == ""
	switch state := buildstate.Current(pkg).Status.BuildStatus; {
	case state == types.BuildNone, state == types.BuildFailed, unpinned && state != types.BuildPending:
		return requestBuild(ctx, call, pkg.Name)
	case state == types.BuildSucceeded && !call.Flags.Bool("wait"):
		call.Hintf("Package '%s' has been built from this source already.", pkg.Name)
	}
	return pkg, nil
}

// requestBuild sets a package's status back to pending.
func requestBuild(ctx context.Context, call *command.Call, name string) (*types.Package, error) {
	for {
		stored, err := resource.Of[*types.Package](call).Get(ctx, name)
		if err != nil {
			return nil, err
		}
		if stored.Spec.Source.Empty() {
			return nil, fmt.Errorf("package %q has no source to build; give it some with: fission pkg update %s --src FILES", name, buildstate.Flags(stored))
		}
		pkg := buildstate.Current(stored)
		buildstate.Request(pkg)
		if pkg, err = resource.Of[*types.Package](call).UpdateStatus(ctx, pkg); !apierrors.IsConflict(err) {
			return pkg, err
		}
	}
}
