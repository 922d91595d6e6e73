package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func asyncSettings() settings {
	invocation := func(f *types.Function) *types.Invocation { return setting.Ensure(&f.Spec.Invocation) }
	span := func(name, usage string, field func(*types.Invocation) **metav1.Duration) setting.Setting[*types.Function] {
		return setting.Parsed(name, usage, func(f *types.Function, text string) (err error) {
			*field(invocation(f)), err = parseDuration(text)
			return err
		})
	}
	all := settings{
		setting.Positive("async-retry-max-attempts", "give a queued call up once the function has failed `N` times, 3 unless set", func(f *types.Function, n int) {
			invocation(f).Retry.MaxAttempts = &n
		}),
		span("async-retry-backoff-base", "pause for this `DURATION` after a queued call's first failure, and double it after each other; 1s unless set",
			func(i *types.Invocation) **metav1.Duration { return &i.Retry.BackoffBase }),
		span("async-retry-backoff-cap", "pause for at most this `DURATION`, 5m unless set",
			func(i *types.Invocation) **metav1.Duration { return &i.Retry.BackoffCap }),
		setting.Switch("async-retry-jitter", "take up to half off each pause, as is done unless this is =false", func(f *types.Function, on bool) {
			invocation(f).Retry.Jitter = &on
		}),
		span("async-max-age", "make a dead letter of a queued call that has not succeeded within this `DURATION`; 0 means never",
			func(i *types.Invocation) **metav1.Duration { return &i.MaxAge }),
	}
	all = append(all, destinationSettings("success", func(f *types.Function) **types.Destination { return &invocation(f).OnSuccess })...)
	return append(all, destinationSettings("failure", func(f *types.Function) **types.Destination { return &invocation(f).OnFailure })...)
}

// destinationSettings each replace the destination, or with no value remove one of their own kind.
func destinationSettings(result string, field func(*types.Function) **types.Destination) settings {
	flag := "async-on-" + result
	return settings{
		setting.Text(flag, "queue a call of this `FUNCTION`, or FUNCTION:ALIAS or FUNCTION:VERSION, with each queued call's "+result, func(f *types.Function, name string) {
			if at := field(f); name != "" {
				*at = &types.Destination{Function: versions.ParseCallee(name)}
			} else if *at != nil && (*at).Function != nil {
				*at = nil
			}
		}),
		setting.Text(flag+"-topic", "publish each queued call's "+result+" to this built-in `TOPIC` instead", func(f *types.Function, name string) {
			if at := field(f); name != "" {
				topic, _ := json.Marshal(map[string]string{"messageQueueType": "statestore", "topic": name}) // Strings always encode.
				*at = &types.Destination{Topic: &runtime.RawExtension{Raw: topic}}
			} else if *at != nil && (*at).Function == nil {
				*at = nil
			}
		}),
	}
}

// checkDestinations refuses both kinds for one result and an alias or a version that is missing, and warns of a function that is missing.
func checkDestinations(ctx context.Context, call *command.Call) error {
	for _, flag := range []string{"async-on-success", "async-on-failure"} {
		name := call.Flags.String(flag)
		if name != "" && call.Flags.String(flag+"-topic") != "" {
			return command.Usagef("give --%s or --%[1]s-topic, not both", flag)
		}
		if callee := versions.ParseCallee(name); callee.Alias+callee.Version != "" {
			if err := versions.Check(ctx, call, callee); err != nil {
				return fmt.Errorf("--%s: %w", flag, err)
			}
		} else if name != "" && name != call.Name() {
			if _, err := resource.Of[*types.Function](call).Get(ctx, name); apierrors.IsNotFound(err) {
				call.Warnf("function %q does not exist; until it does, what --%s sends it becomes dead letters", name, flag)
			}
		}
	}
	return nil
}

func printAccepted(call *command.Call, reply *http.Response) error {
	id := reply.Header.Get(wire.HeaderInvocationID)
	if id == "" {
		return fmt.Errorf("the router answered %s, and did not queue the call", reply.Status)
	}
	fmt.Fprintln(call.Out, id)
	call.Hintf("Queued. For the outcome: fission fn result -n %s --id %s --wait", call.Namespace, id)
	return nil
}

func resultVerb() command.Command {
	return command.Command{
		Names:    "result",
		Summary:  "Show the outcome of an asynchronous call",
		Examples: []string{"fission fn result --id ID", "fission fn result --id ID --wait -o json"},
		Flags: []cli.Flag{
			command.Required("id", "the call's `ID`"),
			command.Switch("wait", "wait for the call to end, and exit non-zero unless it succeeded"),
			command.Timeout("timeout t"),
			resource.OutputFlag(),
		},
		Run: showResult,
	}
}

func showResult(ctx context.Context, call *command.Call) error {
	ctx, cancel := call.WithTimeout(ctx)
	defer cancel()
	result, err := lookUp(ctx, call)
	if err != nil {
		return err
	}
	waits := call.Flags.Bool("wait")
	for pause := 10 * time.Millisecond; waits && !result.State.Final() && ctx.Err() == nil; pause = min(2*pause, 500*time.Millisecond) {
		time.Sleep(pause)
		if newer, err := lookUp(ctx, call); err == nil { // The call outlasts a platform that restarts.
			result = newer
		} else if apierrors.IsNotFound(err) || apierrors.IsUnauthorized(err) {
			return err
		}
	}
	err = resource.Show(call, result, func() error {
		_, err := fmt.Fprint(call.Out, invocationFields(result))
		return err
	})
	switch {
	case err != nil || !waits || result.State == wire.CallSucceeded:
		return err
	case result.State == wire.CallFailed:
		return fmt.Errorf("the call failed; see: fission fn dlq show -n %s --id %s", call.Namespace, result.ID)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the call is still %s after %s; allow longer with --timeout", result.State, call.Flags.Duration("timeout"))
	}
	return ctx.Err()
}

func lookUp(ctx context.Context, call *command.Call) (result wire.Invocation, err error) {
	_, err = call.Platform.Do(ctx, rest.Request{
		Method: http.MethodGet, Path: wire.InvocationsPath + "/" + url.PathEscape(call.Flags.String("id")), Query: url.Values{"namespace": {call.Namespace}},
	}, &result)
	return result, err
}

func invocationFields(result wire.Invocation) (fields output.Fields) {
	moment := func(label string, at time.Time) {
		if !at.IsZero() {
			fields.Add(label, at.Format(time.RFC3339))
		}
	}
	fields.Add("ID", result.ID)
	fields.Add("Function", result.Function)
	fields.Add("State", result.State)
	fields.Add("Attempts", result.Attempts)
	moment("Accepted", result.AcceptedAt)
	moment("Updated", result.UpdatedAt)
	moment("Next attempt", result.NextAttemptAt)
	fields.Add("Reason", result.Reason)
	fields.Add("Error", output.Printable(result.Error))
	if result.Reply != nil {
		fields.Add("Status", result.Reply.Status)
		fields.Add("Reply", contentText(result.Reply.Content))
	}
	return fields
}

func contentText(content wire.Content) string {
	text := output.Printable(content.Text)
	if content.Binary != nil {
		text = fmt.Sprintf("(%d bytes that are not text; -o json has them in base64)", len(content.Binary))
	}
	if content.Truncated {
		text += "\n(the rest was not kept)"
	}
	return text
}
