// Package alias is the "fission alias" commands.
package alias

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

type alias = *types.FunctionAlias

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[alias]
	owner := func() cli.Flag { return command.Text("function", "fail unless the alias is this `FUNCTION`'s") }
	return command.Command{
		Names:   "alias",
		Summary: "Manage aliases: names that move from one version of a function to another",
		Objects: resource.Names[alias],
		Verbs: []command.Command{{
			Names:   "create add",
			Summary: "Create an alias",
			Examples: []string{
				"fission alias create --name prod --function hello --version 3",
				"fission alias create --name trial --function hello --version 3 --weight 90 --secondary-version 4",
			},
			Flags: slices.Concat([]cli.Flag{name(), command.Required("function", "the `FUNCTION` whose versions it names")},
				settings().Flags(), waitFlags(), resource.SpecFlags()),
			Run: create,
		}, {
			Names:    "update",
			Summary:  "Move an alias, or change its weight",
			Examples: []string{"fission alias update --name prod --version 4 --clear-weight", "fission alias update --name trial --weight 50"},
			Flags:    slices.Concat([]cli.Flag{name(), owner()}, updateSettings().Flags(), waitFlags()),
			Run:      update,
		}, {
			Names:    "get",
			Summary:  "Show an alias, what calls it, and where it has led",
			Examples: []string{"fission alias get --name prod"},
			Flags:    []cli.Flag{name(), owner(), resource.OutputFlag()},
			Run:      get,
		}, {
			Names:    "list",
			Summary:  "List aliases",
			Examples: []string{"fission alias list --function hello"},
			Flags:    append(resource.ListFlags(), command.Text("function", "only the aliases of this `FUNCTION`")),
			Run:      list,
		}, {
			Names:    "delete",
			Summary:  "Delete an alias",
			Examples: []string{"fission alias delete --name trial"},
			Flags:    []cli.Flag{name(), owner(), command.Switch("force f", "delete it even if triggers call it"), resource.IgnoreNotFoundFlag()},
			Run:      remove,
		}, resource.WaitVerb[alias]("fission alias wait --name prod --for condition=Resolved")},
	}
}

func create(ctx context.Context, call *command.Call) error {
	if call.Flags.String("version")+call.Flags.String("package-digest") == "" {
		return command.Usagef("an alias needs --version or --package-digest; 'fission fn versions' lists a function's versions")
	}
	created := &types.FunctionAlias{ObjectMeta: call.Meta(call.Name())}
	created.Spec.FunctionName = call.Flags.String("function")
	if err := configure(call, settings(), created); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		if err := awaitVersions(ctx, call, created); err != nil {
			return err
		}
		_, err := resource.Create(ctx, changes, created)
		if apierrors.IsAlreadyExists(err) {
			if other, _ := resource.Of[alias](call).Get(ctx, created.Name); other != nil && other.Spec.FunctionName != created.Spec.FunctionName {
				return fmt.Errorf("%w, for function %q; a namespace's functions share the names of aliases, so choose one such as %s-%s",
					err, other.Spec.FunctionName, created.Spec.FunctionName, created.Name)
			}
			return fmt.Errorf("%w; move it with 'fission alias update'", err)
		}
		return err
	})
}

func update(ctx context.Context, call *command.Call) error {
	if err := resource.RequireChange(call, updateSettings().Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(a alias) error {
			if err := checkFunction(call, a); err != nil {
				return err
			}
			if err := configure(call, updateSettings(), a); err != nil {
				return err
			}
			moves, reweighs := call.Gives(targetSettings().Flags()...), call.Gives(weightSettings().Flags()...)
			if !moves && !reweighs {
				return nil
			}
			if a.Spec.Weight != nil && !reweighs {
				call.Warnf("%s keeps %d%% of the calls; --clear-weight ends the split", versiontext.Short(a.Spec.SecondaryVersion), 100-*a.Spec.Weight)
			}
			return awaitVersions(ctx, call, a)
		})
		return err
	})
}

func remove(ctx context.Context, call *command.Call) error {
	if a, err := resource.Of[alias](call).Get(ctx, call.Name()); err == nil {
		if err := checkFunction(call, a); err != nil {
			return err
		}
		callers, err := callersOf(ctx, call, a)
		if err != nil {
			return err
		}
		if inUse := fmt.Sprintf("alias %q is used by %s", a.Name, strings.Join(callers, ", ")); len(callers) > 0 {
			if !call.Flags.Bool("force") {
				return fmt.Errorf("%s; delete or update what uses it first, or pass --force", inUse)
			}
			call.Warnf("%s, whose calls will fail without it", inUse)
		}
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return resource.DeleteNamed[alias](ctx, call)
}

func checkFunction(call *command.Call, a alias) error {
	if asked := call.Flags.String("function"); call.Flags.IsSet("function") && asked != a.Spec.FunctionName {
		return fmt.Errorf("alias %q belongs to function %q, not to %q", a.Name, a.Spec.FunctionName, asked)
	}
	return nil
}

func callersOf(ctx context.Context, call *command.Call, a alias) (names []string, err error) {
	callers, err := versions.Callers(ctx, call, a.Spec.FunctionName)
	for _, caller := range callers {
		if caller.Calls.Alias == a.Name {
			names = append(names, caller.Name)
		}
	}
	return slices.Compact(names), err
}
