// Package timetrigger is the "fission timetrigger" commands.
package timetrigger

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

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

const cronUsage = "the `SCHEDULE`: 5 cron fields, 6 with seconds first, @daily and the like, or '@every 10m'; in UTC unless CRON_TZ=ZONE comes first"

// Commands returns the group.
func Commands() command.Command {
	return command.Command{
		Names:   "timetrigger tt timer",
		Summary: "Manage timers, which call functions on a schedule",
		Objects: resource.Names[*types.TimeTrigger],
		Verbs: append([]command.Command{{
			Names:   "create add",
			Summary: "Create a timer",
			Examples: []string{
				"fission timer create --name nightly --function report --cron 'CRON_TZ=Europe/Paris 30 2 * * *'",
				"fission timer create --name poll --function poll --cron '@every 30s' --overlap skip",
			},
			Flags: slices.Concat([]cli.Flag{command.Text("name", "the `NAME` of the timer (default: a UUID)")}, settings().Flags(), resource.SpecFlags()),
			Run:   create,
		}, {
			Names:    "update",
			Summary:  "Change the named fields of a timer",
			Examples: []string{"fission timer update --name nightly --cron @daily --deadline 12h"},
			Flags:    slices.Concat([]cli.Flag{resource.NameFlag[*types.TimeTrigger]()}, settings().ForUpdate().Flags(), resource.SpecFlags()),
			Run:      update,
		}, showScheduleVerb()}, resource.PlainVerbs(view(), "fission timer", "nightly")...),
	}
}

func settings() setting.Table[*types.TimeTrigger] {
	target := versions.TargetSettings(func(t *types.TimeTrigger) *types.FunctionReference { return &t.Spec.FunctionReference })
	return slices.Concat(target, setting.Table[*types.TimeTrigger]{
		setting.Text("cron", cronUsage, func(t *types.TimeTrigger, cron string) { t.Spec.Cron = cron }),
		setting.Text("method", "the HTTP `METHOD` of the call", func(t *types.TimeTrigger, method string) {
			t.Spec.Method = strings.ToUpper(method)
		}).Default(http.MethodPost),
		setting.Text("subpath", "the `PATH` that the function sees, with any query", func(t *types.TimeTrigger, path string) {
			t.Spec.Subpath = "/" + strings.TrimPrefix(path, "/")
		}).Default("/"),
		setting.Parsed("deadline", "skip a run that cannot start within this `DURATION` of its time (default: 1h)", setDeadline),
		setting.Text("overlap", "the `POLICY` for a run that is due while another is going: allow, skip or wait (default: allow)",
			func(t *types.TimeTrigger, policy string) {
				t.Spec.Overlap = types.OverlapPolicy(strings.ToLower(policy))
			}),
	}, setting.Metadata[*types.TimeTrigger]())
}

func setDeadline(trigger *types.TimeTrigger, text string) error {
	deadline, err := time.ParseDuration(text)
	if err != nil || deadline < time.Second || deadline%time.Second != 0 {
		return fmt.Errorf("%q is not a duration in whole seconds, from 1s up, such as 90s or 24h", text)
	}
	trigger.Spec.DeadlineSeconds = int(deadline / time.Second)
	return nil
}

func create(ctx context.Context, call *command.Call) error {
	if !call.Flags.IsSet("function") || !call.Flags.IsSet("cron") {
		return command.Usagef("a timer needs --function and --cron")
	}
	trigger := &types.TimeTrigger{ObjectMeta: call.Meta(cmp.Or(call.Name(), uuid.NewString()))}
	if err := settings().Apply(call, trigger); err != nil {
		return err
	}
	err := resource.Write(ctx, call, func(changes *resource.Changes) error {
		if err := versions.CheckTarget(ctx, call, &trigger.Spec.FunctionReference); err != nil {
			return err
		}
		_, err := resource.Create(ctx, changes, trigger)
		return err
	})
	if err == nil {
		announce(ctx, call, trigger.Name)
	}
	return err
}

func update(ctx context.Context, call *command.Call) error {
	table := settings().ForUpdate()
	if err := resource.RequireChange(call, table.Flags()); err != nil {
		return err
	}
	err := resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(trigger *types.TimeTrigger) error {
			if err := table.Apply(call, trigger); err != nil {
				return err
			}
			return versions.CheckTarget(ctx, call, &trigger.Spec.FunctionReference)
		})
		return err
	})
	if err == nil {
		announce(ctx, call, call.Name())
	}
	return err
}

// announce tells a person at a terminal when a trigger fires next, on their own clock.
func announce(ctx context.Context, call *command.Call, name string) {
	if !call.Terminal {
		return
	}
	// The trigger is live, so failing to read it again is no reason to fail.
	if trigger, err := resource.Of[*types.TimeTrigger](call).Get(ctx, name); err == nil {
		if times, err := upcoming(trigger, time.Now(), 1); err == nil {
			call.Hintf("Next run: %s", times[0].Local().Format("Mon 2006-01-02 15:04:05 MST"))
		}
	}
}

func view() resource.View[*types.TimeTrigger] {
	return resource.View[*types.TimeTrigger]{
		Columns: append([]output.Column[*types.TimeTrigger]{
			output.Col("CRON", func(t *types.TimeTrigger) any { return t.Spec.Cron }),
			output.Col("FUNCTION_NAME", func(t *types.TimeTrigger) any { return versiontext.Callee(&t.Spec.FunctionReference) }),
			output.Col("METHOD", func(t *types.TimeTrigger) any { return cmp.Or(t.Spec.Method, http.MethodPost) }),
			output.Col("SUBPATH", func(t *types.TimeTrigger) any { return cmp.Or(t.Spec.Subpath, "/") }),
			resource.ReadyColumn[*types.TimeTrigger](),
		}, resource.DeliveryColumns[*types.TimeTrigger]()...),
		Wide: []output.Column[*types.TimeTrigger]{
			output.Col("OVERLAP", func(t *types.TimeTrigger) any { return cmp.Or(t.Spec.Overlap, types.OverlapAllow) }),
			output.Col("DEADLINE", func(t *types.TimeTrigger) any { return t.Spec.Deadline() }),
			output.Col("NEXT", func(t *types.TimeTrigger) any {
				if times, err := upcoming(t, time.Now(), 1); err == nil {
					return times[0].Format(time.RFC3339)
				}
				return ""
			}),
		},
	}
}
