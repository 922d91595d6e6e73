// Package canary is the "fission canary" commands.
package canary

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

type canary = *types.CanaryConfig

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[canary]
	return command.Command{
		Names:   "canary canary-config",
		Summary: "Move a route's calls to a new function step by step, and back if they fail",
		Objects: resource.Names[canary],
		Verbs: []command.Command{{
			Names:   "create add",
			Summary: "Start a rollout",
			Examples: []string{
				"fission canary create --name shop --httptrigger shop --oldfunction shop --newfunction shop-next",
				"fission canary create --name hello --httptrigger hello --oldfn hello-v1 --newfn hello-v2 --step 10 --increment-interval 30s",
			},
			Flags: slices.Concat([]cli.Flag{name()}, settings().Flags(), resource.SpecFlags()),
			Run:   create,
		}, {
			Names:   "update",
			Summary: "Change the pace or the threshold of a rollout, or name other functions to start another",
			Examples: []string{
				"fission canary update --name shop --increment-step 50 --failure-threshold 0",
				"fission canary update --name hello --oldfn hello-v2 --newfn hello-v3",
			},
			Flags: append([]cli.Flag{name()}, settings().ForUpdate().Flags()...),
			Run:   update,
		}, {
			Names:    "get",
			Summary:  "Show how a rollout stands",
			Examples: []string{"fission canary get --name shop"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      get,
		}, {
			Names:    "list",
			Summary:  "List canary configs",
			Examples: []string{"fission canary list -o wide"},
			Flags:    resource.ListFlags(),
			Run:      view().ListAll,
		}, {
			Names:    "delete",
			Summary:  "Delete a canary config, and leave the weights as they are",
			Examples: []string{"fission canary delete --name shop"},
			Flags:    []cli.Flag{name(), resource.IgnoreNotFoundFlag()},
			Run:      remove,
		}, waitVerb()},
	}
}

func settings() setting.Table[canary] {
	return append(setting.Table[canary]{
		setting.Text("httptrigger", "the `ROUTE` whose calls move", func(c canary, name string) { c.Spec.Trigger = name }),
		setting.Text("newfunction newfn", "the `FUNCTION` that they move to; a version, if the route refers to an alias",
			func(c canary, name string) { c.Spec.NewFunction = name }),
		setting.Text("oldfunction oldfn", "the `FUNCTION` or version that they move from", func(c canary, name string) { c.Spec.OldFunction = name }),
		percentage(1, "increment-step step", "the `PERCENT` of calls that each step moves", func(c canary, n int) { c.Spec.WeightIncrement = n }).Default("20"),
		setting.Parsed("increment-interval", "the `DURATION` of each step", setInterval).Default("2m"),
		percentage(0, "failure-threshold threshold", "roll back if more than this `PERCENT` of the new function's calls fail in a step",
			func(c canary, n int) { c.Spec.FailureThreshold = n }).Default("10"),
	}, setting.Metadata[canary]()...)
}

func percentage(least int, names, usage string, set func(canary, int)) setting.Setting[canary] {
	return setting.Parsed(names, usage, func(c canary, text string) error {
		n, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
		if err != nil || n < least || n > 100 {
			return fmt.Errorf("%q is not a whole percentage from %d to 100", text, least)
		}
		set(c, n)
		return nil
	})
}

func setInterval(c canary, text string) error {
	if interval, err := time.ParseDuration(text); err != nil || interval <= 0 {
		return fmt.Errorf("%q is not a duration above 0, such as 30s or 2m", text)
	}
	c.Spec.Duration = text
	return nil
}

func create(ctx context.Context, call *command.Call) error {
	c := &types.CanaryConfig{ObjectMeta: call.Meta(call.Name()), Spec: types.CanaryConfigSpec{FailureType: "status-code"}}
	if err := settings().Apply(call, c); err != nil {
		return err
	}
	if c.Spec.Trigger == "" || c.Spec.NewFunction == "" || c.Spec.OldFunction == "" {
		return command.Usagef("a canary needs --httptrigger, --oldfunction and --newfunction")
	}
	err := resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Create(ctx, changes, c)
		return err
	})
	if err == nil && !call.Gives(resource.SpecFlags()...) {
		call.Hintf("To follow it: fission canary wait --name %s --namespace %s", c.Name, c.Namespace)
	}
	return err
}

func update(ctx context.Context, call *command.Call) error {
	table := settings().ForUpdate()
	if err := resource.RequireChange(call, table.Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		var was types.CanaryConfigSpec
		c, err := resource.Update(ctx, changes, call.Name(), func(c canary) error {
			was = c.Spec
			return table.Apply(call, c)
		})
		if err == nil && c.Status.Ended() && was.Trigger == c.Spec.Trigger && was.NewFunction == c.Spec.NewFunction && was.OldFunction == c.Spec.OldFunction {
			call.Warnf("the rollout has ended, and this does not start it again; for that, delete the canary and create it anew")
		}
		return err
	})
}

func remove(ctx context.Context, call *command.Call) error {
	c, unread := resource.Of[canary](call).Get(ctx, call.Name()) // The deletion reports what is wrong.
	if err := resource.DeleteNamed[canary](ctx, call); err != nil {
		return err
	}
	if unread == nil && c.Status.Rollout != nil && !c.Status.Ended() {
		r := c.Status.Rollout
		call.Warnf("the rollout had not ended: %s keeps its weight of %d%%, and nothing will roll it back", r.NewFunction, r.Weight)
	}
	return nil
}
