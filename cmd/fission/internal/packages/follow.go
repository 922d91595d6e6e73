package packages

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

const (
	// serverPatience is how long the server may be away while a build is followed.
	serverPatience = 30 * time.Second
	// glanceInterval is how often time alone is given the chance to change what there is to say.
	glanceInterval = time.Second
)

// WaitFlag is the flag that [FollowBuild] reads.
func WaitFlag() cli.Flag {
	return command.Switch("wait", "show the log of the package's build, and fail if that does")
}

// FollowBuild comes after a write that concerns a package, which is as that write left it. With
// --wait it returns once the package's build is live, and without, it says that one goes on.
func FollowBuild(ctx context.Context, call *command.Call, written *types.Package) error {
	pkg := buildstate.Current(written)
	switch wait := call.Flags.Bool("wait"); {
	case !wait && buildstate.Unfinished(pkg):
		announceBuild(ctx, call, pkg)
		return nil
	case !wait, pkg.Spec.Source.Empty():
		return nil
	case pkg.Status.BuildStatus == types.BuildSucceeded:
		fmt.Fprintf(call.Out, "Package '%s' has been built from this source already\n", pkg.Name)
	case pkg.Status.BuildStatus == types.BuildNone:
		fmt.Fprintf(call.Out, "Package '%s' runs the deployment that it was given, so nothing is built\n", pkg.Name)
	default:
		return showBuild(ctx, call, pkg)
	}
	return awaitLive(ctx, call, pkg)
}

func follow(ctx context.Context, call *command.Call) error {
	stored, err := resource.Of[*types.Package](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	pkg := buildstate.Current(stored)
	if pkg.Status.BuildStatus == types.BuildNone {
		return fmt.Errorf("package %q has no build: it runs the deployment that it was given", pkg.Name)
	}
	return showBuild(ctx, call, pkg)
}

func showBuild(ctx context.Context, call *command.Call, pkg *types.Package) error {
	if err := awaitBuild(ctx, call, pkg); err != nil {
		return err
	}
	fmt.Fprintf(call.Out, "Package '%s' built\n", pkg.Name)
	return awaitLive(ctx, call, pkg)
}

func awaitLive(ctx context.Context, call *command.Call, pkg *types.Package) error {
	kind := kinds.Of[*types.Package]()
	if _, err := resource.AwaitLive(ctx, call, kind, pkg.Namespace, pkg.Name); err != nil {
		return err
	}
	functions, err := resource.Dependents(ctx, call, kind, pkg.Namespace, pkg.Name)
	return errors.Join(err, resource.Refusals(functions))
}

func announceBuild(ctx context.Context, call *command.Call, pkg *types.Package) {
	if obstacle, _ := obstacleTo(ctx, call, pkg); obstacle != "" {
		call.Warnf("package %q waits to be built: %s", pkg.Name, obstacle)
	} else if call.Flags.Int("verbosity") >= 1 {
		fmt.Fprintf(call.Err, "The build goes on in the background; follow it with: fission pkg follow %s\n", buildstate.Flags(pkg))
	}
}

// obstacleTo says what keeps a package from being built, as far as can be told, and whether its
// environment exists. It asks the store, since the status may not know of the latest change.
func obstacleTo(ctx context.Context, call *command.Call, pkg *types.Package) (obstacle string, hasEnvironment bool) {
	env, err := resource.Of[*types.Environment](call).Get(ctx, pkg.Spec.Environment.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return "", false
	}
	if err := buildstate.Obstacle(pkg, env); err != nil {
		obstacle = err.Error()
	}
	return obstacle, env != nil
}

// awaitBuild watches, so that it sees every state of the log, and outlasts a restart of the server.
func awaitBuild(ctx context.Context, call *command.Call, pkg *types.Package) error {
	if obstacle, hasEnvironment := obstacleTo(ctx, call, pkg); obstacle != "" && hasEnvironment && buildstate.Unfinished(pkg) {
		return fmt.Errorf("package %q is stored, and waits to be built: %s", pkg.Name, obstacle)
	}
	p := &progress{Host: call.Host, wanted: pkg, latest: pkg, since: time.Now()}
	defer p.endLine()
	for heard := time.Now(); ; {
		over, err := watchBuild(ctx, call, p)
		switch {
		case over:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("the build goes on; follow it with: fission pkg follow %s", buildstate.Flags(pkg))
		case err == nil:
			heard = time.Now()
		case time.Since(heard) > serverPatience:
			return fmt.Errorf("lost sight of the build of package %q: %w", pkg.Name, err)
		}
		select {
		case <-time.After(glanceInterval):
		case <-ctx.Done():
		}
	}
}

// watchBuild follows one watch. If the wait is over, the error is its outcome.
func watchBuild(ctx context.Context, call *command.Call, p *progress) (over bool, err error) {
	packages, deleted := resource.Of[*types.Package](call), fmt.Errorf("package %q was deleted before it was built", p.wanted.Name)
	only := metav1.ListOptions{FieldSelector: "metadata.name=" + p.wanted.Name}
	list, err := packages.List(ctx, only)
	if err != nil {
		return false, err
	} else if len(list.Items) == 0 {
		return true, deleted
	}
	if over, err := p.see(list.Items[0], time.Now()); over {
		return true, err
	}
	only.ResourceVersion = list.ResourceVersion
	events, err := packages.Watch(ctx, only)
	if err != nil {
		return false, err
	}
	defer events.Stop()
	for {
		select {
		case event := <-events.ResultChan():
			pkg, isPackage := event.Object.(*types.Package)
			if !isPackage {
				return false, nil
			} else if event.Type == watch.Deleted {
				return true, deleted
			}
			if over, err := p.see(pkg, time.Now()); over {
				return true, err
			}
		case now := <-time.After(glanceInterval):
			if err := p.glance(now); err != nil {
				return true, err
			}
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
