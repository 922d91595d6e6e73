// Package route is the "fission httptrigger" commands.
package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/types"
)

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[*types.HTTPTrigger]
	return command.Command{
		Names:   "httptrigger ht route",
		Summary: "Manage routes: which requests go to which function",
		Objects: resource.Names[*types.HTTPTrigger],
		Verbs: []command.Command{{
			Names:   "create add",
			Summary: "Create a route",
			Examples: []string{
				"fission route create --name hello --function hello --url /hello",
				"fission route create --function orders --url '/orders/{id:[0-9]+}' --method GET --method PUT",
				"fission route create --function hello --function-alias prod --url /prod/hello",
				"fission route create --prefix /shop --function old --weight 90 --function new --weight 10",
			},
			Flags: slices.Concat([]cli.Flag{command.Text("name", "the `NAME` of the route (default: a UUID)")},
				targetFlags(), allSettings().Flags(), resource.SpecFlags()),
			Run: create,
		}, {
			Names:    "update",
			Summary:  "Change the named fields of a route",
			Examples: []string{"fission route update --name hello --function hello-v2", "fission route update --name hello --method GET,POST"},
			Flags:    slices.Concat([]cli.Flag{name()}, updateFlags(), resource.SpecFlags()),
			Run:      update,
		}, {
			Names:    "get",
			Summary:  "Show a route",
			Examples: []string{"fission route get --name hello -o yaml"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      view().Get,
		}, {
			Names:    "list",
			Summary:  "List routes",
			Examples: []string{"fission route list --function hello"},
			Flags:    append(resource.ListFlags(), command.Text("function", "only the routes to this `FUNCTION`")),
			Run:      list,
		}, {
			Names:    "delete",
			Summary:  "Delete a route, or all of a function's",
			Examples: []string{"fission route delete --name hello", "fission route delete --function hello"},
			Flags: []cli.Flag{
				command.Text("name", "the `NAME` of the route"),
				command.Text("function", "delete every route to this `FUNCTION`"),
				resource.IgnoreNotFoundFlag(),
			},
			Run: remove,
		}, resource.WaitVerb[*types.HTTPTrigger]("fission route wait --name hello --for condition=Ready")},
	}
}

// ForFunction returns the route that [MatchFlags] ask for, or nil if they ask for none.
func ForFunction(call *command.Call, function string) (*types.HTTPTrigger, error) {
	if !givesPath(call) {
		if call.Gives(MatchFlags()...) {
			call.Warnf("no route is made without --url or --prefix, so --method and --keepprefix have no effect")
		}
		return nil, nil
	}
	route := &types.HTTPTrigger{ObjectMeta: call.Meta(uuid.NewString())}
	route.Spec.FunctionReference = types.FunctionReference{Type: types.ReferenceByName, Name: function}
	if err := configure(call, matchSettings(), route); err != nil {
		return nil, err
	}
	return route, resource.Validate(route)
}

func create(ctx context.Context, call *command.Call) error {
	if !call.Flags.IsSet("function") || !givesPath(call) {
		return command.Usagef("a route needs --function, and --url or --prefix")
	}
	route := &types.HTTPTrigger{ObjectMeta: call.Meta(cmp.Or(call.Name(), uuid.NewString()))}
	if err := edit(call, allSettings(), route); err != nil {
		return err
	}
	err := resource.Write(ctx, call, func(changes *resource.Changes) error {
		if err := versions.CheckTarget(ctx, call, &route.Spec.FunctionReference); err != nil {
			return err
		}
		_, err := resource.Create(ctx, changes, route)
		return err
	})
	if err == nil {
		Announce(ctx, call, route)
	}
	return err
}

func updateFlags() []cli.Flag { return append(targetFlags(), allSettings().ForUpdate().Flags()...) }

func update(ctx context.Context, call *command.Call) error {
	if err := resource.RequireChange(call, updateFlags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(route *types.HTTPTrigger) error {
			if err := edit(call, allSettings().ForUpdate(), route); err != nil {
				return err
			}
			return versions.CheckTarget(ctx, call, &route.Spec.FunctionReference)
		})
		return err
	})
}

func edit(call *command.Call, table settings, route *types.HTTPTrigger) error {
	if call.Gives(targetFlags()...) {
		target, err := parseTarget(call.Flags.StringSlice("function"), call.Flags.StringSlice("weight"))
		if err != nil {
			return err
		}
		versions.Retarget(&route.Spec.FunctionReference, target)
	}
	return configure(call, table, route)
}

func list(ctx context.Context, call *command.Call) error {
	function := call.Flags.String("function")
	if function == "" {
		return view().ListAll(ctx, call)
	}
	routes, err := resource.Targeting[*types.HTTPTrigger](ctx, call, function)
	if err != nil {
		return err
	}
	return view().Print(call, routes)
}

func remove(ctx context.Context, call *command.Call) error {
	function := call.Flags.String("function")
	if (function == "") == (call.Name() == "") {
		return command.Usagef("give either --name or --function")
	}
	if function == "" {
		return resource.DeleteNamed[*types.HTTPTrigger](ctx, call)
	}
	routes, err := resource.Targeting[*types.HTTPTrigger](ctx, call, function)
	if err != nil {
		return err
	}
	if len(routes) == 0 && !call.Flags.Bool("ignorenotfound") {
		return fmt.Errorf("no route to function %q found in namespace %q", function, call.Namespace)
	}
	return resource.DeleteEach(ctx, call, routes)
}
