// Package watchtrigger is the "fission watch" commands.
package watchtrigger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

type trigger = *types.KubernetesWatchTrigger

// Commands returns the group.
func Commands() command.Command {
	return command.Command{
		Names:   "watch w",
		Summary: "Manage watch triggers: call a function when objects change",
		Objects: resource.Names[trigger],
		Verbs: append([]command.Command{{
			Names:   "create add",
			Summary: "Create a watch trigger",
			Examples: []string{
				"fission watch create --function audit --type pod --labels app=shop",
				"fission watch create --name rollouts --function notify --type deployments.apps",
			},
			Flags: slices.Concat([]cli.Flag{command.Text("name", "the `NAME` of the watch trigger (default: a UUID)")},
				settings().Flags(), resource.SpecFlags()),
			Run: create,
		}, {
			Names:    "update",
			Summary:  "Change the named fields of a watch trigger",
			Examples: []string{"fission watch update --name rollouts --function notify-v2", "fission watch update --name rollouts --labels tier=web,app-"},
			Flags:    slices.Concat([]cli.Flag{resource.NameFlag[trigger]()}, settings().ForUpdate().Flags(), resource.SpecFlags()),
			Run:      update,
		}}, resource.PlainVerbs(view(), "fission watch", "rollouts")...),
	}
}

func settings() setting.Table[trigger] {
	target := versions.TargetSettings(func(t trigger) *types.FunctionReference { return &t.Spec.FunctionReference })
	return slices.Concat(target, setting.Table[trigger]{
		setting.Text("type", "the `KIND` to watch, by any of its names, perhaps with .GROUP", func(t trigger, kind string) { t.Spec.Type = kind }).Default("pod"),
		setting.Repeated("labels", "watch only objects with these labels, as `KEY=VALUE,...`; KEY- removes one", func(t trigger, pairs []string) error {
			return setting.MergePairs(&t.Spec.LabelSelector, setting.SplitCommas(pairs))
		}),
		setting.Parsed("ns", "the `NAMESPACE` to watch, which must be the trigger's own", func(t trigger, namespace string) error {
			if namespace != t.Namespace {
				return fmt.Errorf("a trigger watches only its own namespace, %q; to watch %q, put the trigger and its function there with --namespace",
					t.Namespace, namespace)
			}
			t.Spec.Namespace = namespace
			return nil
		}),
	})
}

func create(ctx context.Context, call *command.Call) error {
	if call.Flags.String("function") == "" {
		return command.Usagef("a watch trigger needs --function")
	}
	created := &types.KubernetesWatchTrigger{ObjectMeta: call.Meta(cmp.Or(call.Name(), uuid.NewString()))}
	created.Spec.Namespace = call.Namespace
	if err := settings().Apply(call, created); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		if err := versions.CheckTarget(ctx, call, &created.Spec.FunctionReference); err != nil {
			return err
		}
		_, err := resource.Create(ctx, changes, created)
		return err
	})
}

func update(ctx context.Context, call *command.Call) error {
	table := settings().ForUpdate()
	if err := resource.RequireChange(call, table.Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(t trigger) error {
			if err := table.Apply(call, t); err != nil {
				return err
			}
			return versions.CheckTarget(ctx, call, &t.Spec.FunctionReference)
		})
		return err
	})
}

func view() resource.View[trigger] {
	return resource.View[trigger]{Columns: append([]output.Column[trigger]{
		output.Col("OBJTYPE", func(t trigger) any { return t.Spec.Type }),
		output.Col("LABELS", func(t trigger) any { return output.Pairs(t.Spec.LabelSelector) }),
		output.Col("FUNCTION_NAME", func(t trigger) any { return versiontext.Callee(&t.Spec.FunctionReference) }),
		resource.ReadyColumn[trigger](),
	}, resource.DeliveryColumns[trigger]()...)}
}
