// Package environment is the "fission environment" commands.
package environment

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[*types.Environment]
	return command.Command{
		Names:       "environment env",
		Summary:     "Manage environments: a language runtime and its pool of warm instances",
		Objects:     resource.Names[*types.Environment],
		Unsupported: []string{"impact"},
		Verbs: []command.Command{{
			Names:   "create add",
			Summary: "Create an environment",
			Examples: []string{
				"fission env create --name node --image node",
				"fission env create --name go --image go --builder go",
				"fission env create --name python --image python --builder python --poolsize 5 --runtime-env LOG_LEVEL=debug",
			},
			Flags: slices.Concat([]cli.Flag{name(), command.Required("image", imageUsage)}, createSettings().Flags(), resource.SpecFlags()),
			Run:   create,
		}, {
			Names:    "update",
			Summary:  "Change the named fields of an environment",
			Examples: []string{"fission env update --name node --poolsize 10"},
			Flags:    slices.Concat([]cli.Flag{name()}, updateSettings().Flags(), resource.SpecFlags()),
			Run:      update,
		}, {
			Names:    "get",
			Summary:  "Show an environment",
			Examples: []string{"fission env get --name node -o yaml"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      view().Get,
		}, {
			Names:    "list",
			Summary:  "List environments",
			Examples: []string{"fission env list -o wide"},
			Flags:    resource.ListFlags(),
			Run:      view().ListAll,
		}, {
			Names:    "delete",
			Summary:  "Delete an environment that no function uses",
			Examples: []string{"fission env delete --name node"},
			Flags:    []cli.Flag{name(), command.Switch("force f", "delete it even if functions use it"), resource.IgnoreNotFoundFlag()},
			Run:      remove,
		}, {
			Names:    "pods pod po",
			Summary:  "List an environment's instances, warm or in use",
			Examples: []string{"fission env pods --name node"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      listInstances,
		}, resource.WaitVerb[*types.Environment]("fission env wait --name node --for condition=Ready")},
	}
}

func create(ctx context.Context, call *command.Call) error {
	env := &types.Environment{ObjectMeta: call.Meta(call.Name())}
	env.Spec.Runtime.Image = call.Flags.String("image")
	if err := configure(call, createSettings(), env); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Create(ctx, changes, env)
		return err
	})
}

func update(ctx context.Context, call *command.Call) error {
	settings := updateSettings()
	if err := resource.RequireChange(call, settings.Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(env *types.Environment) error { return configure(call, settings, env) })
		return err
	})
}

func remove(ctx context.Context, call *command.Call) error {
	return resource.DeleteUnused[*types.Environment](ctx, call, func(fn *types.Function) bool {
		return fn.Spec.Environment.Name == call.Name()
	})
}

func listInstances(ctx context.Context, call *command.Call) error {
	return resource.ListInstances[*types.Environment](ctx, call, wire.InstanceFilter{Namespace: call.Namespace, Environment: call.Name()})
}

func view() resource.View[*types.Environment] {
	type columns = []output.Column[*types.Environment]
	return resource.View[*types.Environment]{
		Columns: slices.Concat(columns{
			output.Col("IMAGE", func(e *types.Environment) any { return e.Spec.Runtime.Image }),
			output.Col("BUILDER_IMAGE", func(e *types.Environment) any { return e.Spec.Builder.Image }),
			output.Col("POOLSIZE", func(e *types.Environment) any { return e.Spec.WarmInstances() }),
		}, resource.LimitColumns(limits), columns{
			output.Col("EXTNET", func(e *types.Environment) any { return e.Spec.AllowAccessToExternalNetwork }),
			output.Col("GRACETIME", func(e *types.Environment) any { return int(e.Spec.GracePeriod().Seconds()) }),
		}),
		Wide: columns{
			output.Col("VERSION", func(e *types.Environment) any { return e.Spec.Version }),
			resource.ReadyColumn[*types.Environment](),
		},
	}
}
