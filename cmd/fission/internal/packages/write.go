package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// New returns a package that holds the code. It is not stored yet.
func New(call *command.Call, name, environment string, code Code) *types.Package {
	pkg := &types.Package{ObjectMeta: call.Meta(name)}
	pkg.Spec.Environment = types.EnvironmentReference{Name: environment, Namespace: call.Namespace}
	code.applyTo(&pkg.Spec)
	return pkg
}

// UniqueName makes up a package's name, starting with as much of the stem as fits. It is a valid
// name whatever the stem, so that a bad one is reported as itself.
func UniqueName(stem string) string {
	if len(validation.IsDNS1123Label(stem)) > 0 {
		stem = "package"
	}
	id := uuid.NewString()
	room := validation.DNS1123LabelMaxLength - len("-"+id)
	return strings.TrimRight(stem[:min(len(stem), room)], "-") + "-" + id
}

// Link makes a function run a package, in the package's environment.
func Link(fn *types.Function, pkg *types.Package) {
	fn.Spec.Environment = types.EnvironmentReference{Name: pkg.Spec.Environment.Name, Namespace: pkg.Namespace}
	fn.Spec.Package.PackageRef = types.PackageRef{Name: pkg.Name, Namespace: pkg.Namespace, ResourceVersion: pkg.ResourceVersion}
}

// Revision is a change to a stored package.
type Revision struct {
	Package string
	Code    Code
	// Environment is the one to move to, or empty to stay.
	Environment string
	// Function is the one that the change is meant for, if any. The caller links it afterwards.
	Function string
}

// Revise changes a package, and takes its functions along to a new environment. If that affects
// more than one function, it takes --force.
func Revise(ctx context.Context, changes *resource.Changes, revision Revision) (*types.Package, error) {
	users, err := resource.PackageUsers(ctx, changes.Call, changes.Namespace, revision.Package)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(users), func(fn *types.Function) bool { return fn.Name == revision.Function })
	stays := func(fn *types.Function) bool {
		return revision.Environment == "" || revision.Environment == fn.Spec.Environment.Name
	}
	following := slices.DeleteFunc(users, func(fn *types.Function) bool { return fn.Name != revision.Function && stays(fn) })
	code := revision.Code
	var hadSource bool
	pkg, err := resource.Update(ctx, changes, revision.Package, func(pkg *types.Package) error {
		if shared := len(others) > 1 || len(others) == 1 && revision.Function != ""; shared && !changes.Flags.Bool("force") {
			return fmt.Errorf("package %q is shared, and this would change %s; pass --force to do so, "+
				"or make a separate package with 'fission pkg create' and move a function to it with 'fission fn update --pkg'",
				pkg.Name, resource.Mention(others))
		}
		was := pkg.Spec.DeepCopy()
		hadSource = !was.Source.Empty()
		pkg.Spec.Environment.Name = cmp.Or(revision.Environment, pkg.Spec.Environment.Name)
		if code.deployment != nil && code.source == nil { // The old source is not this code's, and a rebuild would bring it back.
			pkg.Spec.Source, pkg.Spec.BuildCommand = types.Archive{}, ""
			delete(pkg.Annotations, buildstate.BuiltFromAnnotation)
		} else if code.source != nil && code.deployment == nil && resource.DraftOf(ctx) != nil { // In specs, a deployment means no build.
			pkg.Spec.Deployment = types.Archive{}
		}
		if code.applyTo(&pkg.Spec); !equality.Semantic.DeepEqual(was, &pkg.Spec) {
			wire.AwaitFunctions(pkg, following...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if code.source != nil && code.deployment == nil {
		if pkg, err = insistOnSource(ctx, changes.Call, pkg); err != nil {
			return nil, err
		}
	} else if hadSource && pkg.Spec.Source.Empty() {
		changes.Hintf("Package '%s' no longer has source, and runs the code as it was given.", pkg.Name)
	}
	for _, other := range others {
		if stays(other) {
			continue
		}
		_, err := resource.Update(ctx, changes, other.Name, func(fn *types.Function) error {
			Link(fn, pkg)
			return nil
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return pkg, nil
}

func uses(name string) func(*types.Function) bool {
	return func(fn *types.Function) bool { return fn.Spec.Package.PackageRef.Name == name }
}

func create(ctx context.Context, call *command.Call) error {
	code, err := ReadCode(ctx, call)
	if err != nil {
		return err
	}
	if !code.HasArchive() {
		return command.Usagef("a package needs code: give --code, --deploy or --src")
	}
	environment := call.Flags.String("env")
	pkg := New(call, cmp.Or(call.Name(), UniqueName(environment)), environment, code)
	return writeAndFollow(ctx, call, func(changes *resource.Changes) (*types.Package, error) { return resource.Create(ctx, changes, pkg) })
}

func update(ctx context.Context, call *command.Call) error {
	code, err := ReadCode(ctx, call)
	if err != nil {
		return err
	}
	revision := Revision{Package: call.Name(), Code: code, Environment: call.Flags.String("env")}
	if code.Empty() && revision.Environment == "" {
		return command.Usagef("nothing to update: give --code, --deploy, --src, --buildcmd or --env")
	}
	return writeAndFollow(ctx, call, func(changes *resource.Changes) (*types.Package, error) { return Revise(ctx, changes, revision) })
}

func writeAndFollow(ctx context.Context, call *command.Call, write func(*resource.Changes) (*types.Package, error)) error {
	var pkg *types.Package
	err := resource.Write(ctx, call, func(changes *resource.Changes) (err error) {
		pkg, err = write(changes)
		return err
	})
	if err != nil {
		return err
	}
	return FollowBuild(ctx, call, pkg)
}

func remove(ctx context.Context, call *command.Call) error {
	if orphans := call.Flags.Bool("orphan"); orphans == (call.Name() != "") {
		return command.Usagef("give either --name or --orphan")
	} else if !orphans {
		return resource.DeleteUnused[*types.Package](ctx, call, uses(call.Name()))
	}
	orphans, err := listOrphans(ctx, call)
	if err != nil {
		return err
	}
	return resource.DeleteEach(ctx, call, orphans)
}
