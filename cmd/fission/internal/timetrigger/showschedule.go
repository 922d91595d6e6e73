package timetrigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

const mostRounds = 1000

func showScheduleVerb() command.Command {
	return command.Command{
		Names:    "showschedule show",
		Summary:  "Print the next times of a schedule, which needs no server, or of a timer",
		Examples: []string{"fission timer showschedule --cron 'CRON_TZ=Asia/Tokyo 0 9 * * mon-fri' --round 5", "fission timer showschedule --name nightly"},
		Flags: []cli.Flag{
			command.Text("cron", cronUsage),
			command.Text("name", "the `NAME` of a timer, in place of --cron"),
			&cli.IntFlag{Name: "round", Value: 1, DefaultText: "1", Usage: "the `NUMBER` of times to print"},
		},
		Offline: true,
		Run:     showSchedule,
	}
}

func showSchedule(ctx context.Context, call *command.Call) error {
	rounds := call.Flags.Int("round")
	if rounds < 1 || rounds > mostRounds {
		return command.Usagef("--round must be from 1 to %d", mostRounds)
	}
	trigger, err := chosenTrigger(ctx, call)
	if err != nil {
		return err
	}
	now := time.Now()
	times, err := upcoming(trigger, now, rounds)
	if err != nil {
		return fmt.Errorf("schedule %.100q: %w", trigger.Spec.Cron, err)
	}
	var lines output.Fields
	lines.Add("Current time", now.In(times[0].Location()).Format(time.RFC3339))
	for i, at := range times {
		lines.Add(fmt.Sprintf("Next %d invocation", i+1), at.Format(time.RFC3339))
	}
	fmt.Fprint(call.Out, lines)
	return nil
}

func chosenTrigger(ctx context.Context, call *command.Call) (*types.TimeTrigger, error) {
	if call.Flags.IsSet("cron") == (call.Name() != "") {
		return nil, command.Usagef("give either --cron or --name")
	}
	if call.Name() == "" {
		return &types.TimeTrigger{Spec: types.TimeTriggerSpec{Cron: call.Flags.String("cron")}}, nil
	}
	if err := call.Connect(ctx); err != nil {
		return nil, err
	}
	trigger, err := resource.Of[*types.TimeTrigger](call).Get(ctx, call.Name())
	if err != nil {
		return nil, err
	}
	if err := resource.Validate(trigger); err != nil {
		return nil, err
	}
	if !takenUp(trigger) {
		call.Warnf("no timer has taken this schedule up yet, and it does not fire until one does; is fission-bundle --timer running?")
	}
	return trigger, nil
}

func takenUp(trigger *types.TimeTrigger) bool {
	return trigger.Status.Ledger != nil && trigger.Status.Ledger.Cron == trigger.Spec.Cron
}

// upcoming lists at least one of a trigger's next times. If no timer has taken it up, they are as if one did now.
func upcoming(trigger *types.TimeTrigger, now time.Time, rounds int) ([]time.Time, error) {
	since, after := now, now
	if ledger := trigger.Status.Ledger; takenUp(trigger) {
		if since = ledger.Since.Time; ledger.Through.After(now) {
			after = ledger.Through.Time
		}
	} else if trigger.Generation == 1 {
		since = trigger.CreationTimestamp.Time
	}
	next, err := trigger.Spec.Schedule(since)
	if err != nil {
		return nil, err
	}
	var times []time.Time
	for at := next(after); !at.IsZero() && len(times) < rounds; at = next(at) {
		times = append(times, at)
	}
	if len(times) == 0 {
		return nil, errors.New("it never fires: none of its months has such a day")
	}
	return times, nil
}
