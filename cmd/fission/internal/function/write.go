package function

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/route"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/types"
)

func create(ctx context.Context, call *command.Call) error {
	fn := &types.Function{ObjectMeta: call.Meta(call.Name())}
	fn.Spec.InvokeStrategy.StrategyType = "execution"
	if err := configure(call, allSettings(), fn); err != nil {
		return err
	}
	if err := checkDestinations(ctx, call); err != nil {
		return err
	}
	pkg, err := firstPackage(ctx, call)
	if err != nil {
		return err
	}
	packages.Link(fn, pkg)
	suitStatic(ctx, call, fn)
	if err := resource.Validate(fn); err != nil {
		return err
	}
	trigger, err := route.ForFunction(call, fn.Name)
	if err != nil {
		return err
	}
	err = resource.Write(ctx, call, func(changes *resource.Changes) (err error) {
		if pkg.UID == "" {
			if pkg, err = resource.Create(ctx, changes, pkg); err != nil {
				return err
			}
			packages.Link(fn, pkg)
		}
		if _, err = resource.Create(ctx, changes, fn); err == nil && trigger != nil {
			_, err = resource.Create(ctx, changes, trigger)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := packages.FollowBuild(ctx, call, pkg); err != nil || trigger == nil {
		return err
	}
	route.Announce(ctx, call, trigger)
	return nil
}

// firstPackage returns what a new function runs: a stored package, or one that has no UID yet.
func firstPackage(ctx context.Context, call *command.Call) (*types.Package, error) {
	if name := call.Flags.String("pkg"); name != "" {
		if call.Gives(packages.CodeFlags()...) {
			return nil, command.Usagef("--pkg names a package that has its code already; give either --pkg or the flags for code")
		}
		return chosenPackage(ctx, call, name)
	}
	code, err := packages.ReadCode(ctx, call)
	switch {
	case err != nil:
		return nil, err
	case !code.HasArchive():
		return nil, command.Usagef("a function needs code: give --code, --deploy, --src or --pkg")
	case call.Flags.String("env") == "":
		return nil, command.Usagef("a function needs --env; 'fission env list' shows the environments")
	}
	return packages.New(call, packages.UniqueName(call.Name()), call.Flags.String("env"), code), nil
}

func chosenPackage(ctx context.Context, call *command.Call, name string) (*types.Package, error) {
	pkg, err := resource.Of[*types.Package](call).Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if asked := call.Flags.String("env"); asked != "" && asked != pkg.Spec.Environment.Name {
		call.Warnf("--env has no effect: package %q is for environment %q; move it with 'fission pkg update --env'",
			name, pkg.Spec.Environment.Name)
	}
	return pkg, nil
}

func update(ctx context.Context, call *command.Call) error {
	if err := resource.RequireChange(call, updateFlags()); err != nil {
		return err
	}
	if err := checkDestinations(ctx, call); err != nil {
		return err
	}
	code, err := packages.ReadCode(ctx, call)
	if err != nil {
		return err
	}
	// A rehearsal, so that a bad flag is found before any new code goes live.
	settings := allSettings().ForUpdate()
	draft, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	if isContainer(draft) {
		if err := refuseCodeFlags(call, draft); err != nil {
			return err
		}
	}
	if err := configure(call, settings, draft); err != nil {
		return err
	}
	if err := resource.Validate(draft); err != nil {
		return err
	}
	var pkg *types.Package
	err = resource.Write(ctx, call, func(changes *resource.Changes) (err error) {
		if pkg, err = nextPackage(ctx, changes, draft, code); err != nil {
			return err
		}
		_, err = resource.Update(ctx, changes, call.Name(), func(fn *types.Function) error {
			environment := fn.Spec.Environment
			if pkg != nil {
				packages.Link(fn, pkg)
				if !call.Flags.IsSet("env") && !call.Flags.IsSet("pkg") {
					fn.Spec.Environment = environment // One written by hand may differ from its package's.
				}
			}
			return configure(call, settings, fn)
		})
		return err
	})
	if err == nil && pkg == nil && call.Flags.Bool("wait") && !isContainer(draft) {
		pkg, err = resource.Of[*types.Package](call).Get(ctx, draft.Spec.Package.PackageRef.Name)
	}
	if err != nil || pkg == nil {
		return err
	}
	return packages.FollowBuild(ctx, call, pkg)
}

// nextPackage makes the changes that an update asks of the function's package, and returns the
// package to link to, or nil if the update does not concern one.
func nextPackage(ctx context.Context, changes *resource.Changes, fn *types.Function, code packages.Code) (*types.Package, error) {
	chosen, environment := changes.Flags.String("pkg"), changes.Flags.String("env")
	if code.Empty() && chosen != "" {
		return chosenPackage(ctx, changes.Call, chosen)
	}
	if code.Empty() && environment == "" {
		return nil, nil
	}
	name := cmp.Or(chosen, fn.Spec.Package.PackageRef.Name)
	pkg, err := resource.Of[*types.Package](changes.Call).Get(ctx, name)
	switch {
	case apierrors.IsNotFound(err) && chosen == "" && code.HasArchive(): // It was deleted by force.
		pkg = packages.New(changes.Call, packages.UniqueName(fn.Name), cmp.Or(environment, fn.Spec.Environment.Name), code)
		return resource.Create(ctx, changes, pkg)
	case err != nil:
		return nil, err
	case code.Empty() && environment == pkg.Spec.Environment.Name:
		return pkg, nil
	}
	return packages.Revise(ctx, changes, packages.Revision{Package: name, Code: code, Environment: environment, Function: fn.Name})
}

func remove(ctx context.Context, call *command.Call) error {
	routes, err := resource.Targeting[*types.HTTPTrigger](ctx, call, call.Name())
	if err != nil {
		return err
	}
	aliases, err := versions.Aliases(ctx, call, call.Name())
	if err != nil {
		return err
	}
	if err := resource.DeleteNamed[*types.Function](ctx, call); err != nil {
		return err
	}
	if len(aliases) > 0 {
		call.Warnf("its versions go with it, which leaves %s pointing at nothing; clean up with 'fission alias delete'", resource.Mention(aliases))
	}
	warnOfRoutes(call, routes)
	return nil
}

// warnOfRoutes never advises to delete a route that serves another function, as one does after a canary.
func warnOfRoutes(call *command.Call, routes []*types.HTTPTrigger) {
	var dead, split []*types.HTTPTrigger
	for _, r := range routes {
		switch ref := &r.Spec.FunctionReference; {
		case !slices.ContainsFunc(ref.Names(), func(name string) bool { return name != call.Name() && ref.FunctionWeights[name] > 0 }):
			dead = append(dead, r)
		case ref.FunctionWeights[call.Name()] > 0:
			split = append(split, r)
		}
	}
	if len(split) > 0 {
		call.Warnf("it still has a weight on %s; take it off with 'fission route update -n %s --name NAME --function OTHER'", resource.Mention(split), call.Namespace)
	}
	if len(dead) > 0 {
		which := "--name NAME"
		if len(dead) == len(routes) {
			which = "--function " + call.Name()
		}
		call.Warnf("this leaves %s pointing at nothing; clean up with 'fission route delete -n %s %s'", resource.Mention(dead), call.Namespace, which)
	}
}
