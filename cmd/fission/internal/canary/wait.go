package canary

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

const (
	pollInterval = 200 * time.Millisecond
	// outagePatience is how long a server that has answered may be away, since a rollout outlasts a restart.
	outagePatience = time.Minute
)

func waitVerb() command.Command {
	return command.Command{
		Names:    "wait",
		Summary:  "Follow a rollout until it succeeds, and fail as soon as it does not",
		Examples: []string{"fission canary wait --name shop --timeout 30m", "fission canary wait --name shop --for condition=Ready"},
		Flags: []cli.Flag{
			resource.NameFlag[canary](),
			command.Text("for", "wait for this `CONDITION`, such as condition=Ready (default: condition=Succeeded)"),
			&cli.DurationFlag{Name: "timeout", Value: time.Minute, DefaultText: "never; 60s with --for", Usage: "give up after this `DURATION`; 0 means never"},
		},
		Run: wait,
	}
}

func wait(ctx context.Context, call *command.Call) error {
	w := waiter{call: call, goal: types.ConditionSucceeded, news: "the server has not answered"}
	if call.Flags.IsSet("for") {
		switch strings.TrimSuffix(strings.ToLower(call.Flags.String("for")), "=true") {
		case "condition=succeeded":
		case "condition=ready":
			w.goal = types.ConditionReady
		default: // A failure is no reason to stop waiting for these.
			return resource.WaitVerb[canary]("").Run(ctx, call)
		}
	}
	if call.Flags.IsSet("for") || call.Flags.IsSet("timeout") {
		var cancel context.CancelFunc
		ctx, cancel = call.WithTimeout(ctx)
		defer cancel()
	}
	for {
		if done, err := w.look(ctx); done {
			return err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for canary config '%s' to have %s=True, and the rollout goes on: %s", call.Name(), w.goal, w.news)
		}
	}
}

// waiter waits for a condition that a rollout which has failed will never meet.
type waiter struct {
	call *command.Call
	goal string
	// news is the latest, and seen is when the canary was last read.
	news string
	seen time.Time
}

func (w *waiter) look(ctx context.Context) (done bool, err error) {
	c, err := resource.Of[canary](w.call).Get(ctx, w.call.Name())
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return false, nil
	case apierrors.IsNotFound(err):
		w.news = err.Error()
		return !w.seen.IsZero() || !w.call.Flags.IsSet("for"), err // As for other kinds, --for awaits its creation.
	default:
		w.news = "the server does not answer: " + err.Error()
		return time.Since(w.seen) > outagePatience, err
	}
	if w.seen = time.Now(); c.Status.Ended() && c.Status.Rollout != nil {
		w.awaitRouters(ctx, c.Status.Rollout)
	}
	switch ready := readiness(c); {
	case c.Status.ObservedGeneration < c.Generation:
		w.news = "its status does not describe its latest change yet; see: fission check"
	case c.Status.Phase == types.CanarySucceeded, w.goal == types.ConditionReady && ready.Status == metav1.ConditionTrue:
		w.tell(ready.Message)
		fmt.Fprintf(w.call.Out, "canary config '%s' condition met: %s=True\n", c.Name, w.goal)
		return true, nil
	case c.Status.Ended():
		return true, fmt.Errorf("canary config '%s' %s: %s", c.Name, c.Status.Phase, ready.Message)
	default:
		w.tell(ready.Message)
	}
	return false, nil
}

// awaitRouters lets a script count on the final weights in its next request.
func (w *waiter) awaitRouters(ctx context.Context, r *types.CanaryRollout) {
	kind, name := kinds.Of[*types.HTTPTrigger](), r.Trigger
	if r.Alias != "" {
		kind, name = kinds.Of[*types.FunctionAlias](), r.Alias
	}
	if _, err := resource.AwaitLive(ctx, w.call, kind, w.call.Namespace, name); err != nil {
		w.call.Warnf("%v", err)
	}
}

func (w *waiter) tell(news string) {
	if news != w.news && w.call.Flags.Int("verbosity") >= 1 {
		fmt.Fprintln(w.call.Err, news)
	}
	w.news = news
}
