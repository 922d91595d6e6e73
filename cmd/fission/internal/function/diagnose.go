package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/logs"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

const (
	// maxDiagnosis bounds how much of a failed call's reply is shown.
	maxDiagnosis = 1 << 20
	// obituaryDelay is how long the cause of a crash gets to reach the function's status.
	obituaryDelay = time.Second
	// A failed call's lines get this long to reach the log store. A refusal often has none, and a
	// call that hangs has printed them by now.
	crashLogDelay = 2 * time.Second
	briefLogDelay = 500 * time.Millisecond
)

// diagnose tells a failure that the platform reports from an error status of the function's own.
func diagnose(ctx context.Context, call *command.Call, reply *http.Response, began time.Time) error {
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxDiagnosis)) // The status alone is still worth reporting.
	verdict := fmt.Sprintf("answered %s (request %s)", reply.Status, reply.Header.Get(types.HeaderRequestID))
	detail := string(body)
	if component := reply.Header.Get(types.HeaderComponent); component != "" {
		var failure types.InvocationError
		if json.Unmarshal(body, &failure) == nil { // The reply to HEAD has no body.
			component, detail = component+": "+failure.Reason, failure.Message
		}
		if failure.Reason == "function_error" {
			detail += "\n" + memoryKill(ctx, call)
		}
		verdict = fmt.Sprintf("failed with %s (%s; request %s)", reply.Status, component, reply.Header.Get(types.HeaderRequestID))
	}
	report := strings.TrimSpace(fmt.Sprintf("function %q %s\n%s", call.Name(), verdict, detail))
	report = strings.TrimSpace(report + "\n\n" + logOf(ctx, call, reply, began))
	return errors.New(strings.TrimSpace(report + "\n\n" + olderCodeNote(ctx, call)))
}

// olderCodeNote keeps a reply from being put down to an update that is not live.
func olderCodeNote(ctx context.Context, call *command.Call) string {
	if call.Flags.IsSet("alias") || call.Flags.IsSet("version") {
		return ""
	}
	fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
	if err != nil || versiontext.Lag(fn) == nil {
		return ""
	}
	return fmt.Sprintf("This call did not reach the update: %s", lagNote(fn))
}

// diagnoseUnfinished is for a call that --timeout has ended, or whose reply has broken off.
func diagnoseUnfinished(ctx context.Context, call *command.Call, cause error, header http.Header, began time.Time) error {
	failure := logs.Failure{RequestID: header.Get(types.HeaderRequestID), Began: began, Patience: crashLogDelay}
	err := fmt.Errorf("the reply of function %q was cut short: %w", call.Name(), cause)
	if timedOut(ctx) {
		failure.Patience = briefLogDelay
		err = fmt.Errorf("function %q did not finish its reply within %s; allow longer with --timeout", call.Name(), call.Flags.Duration("timeout"))
	}
	if failure.RequestID == "" || errors.Is(ctx.Err(), context.Canceled) { // It was to be queued, or the user has interrupted.
		return err
	}
	if log := strings.TrimSpace(failure.Explain(ctx, call)); log != "" {
		return fmt.Errorf("%w\n\n%s", err, log)
	}
	return err
}

func timedOut(ctx context.Context) bool { return errors.Is(ctx.Err(), context.DeadlineExceeded) }

func logOf(ctx context.Context, call *command.Call, reply *http.Response, began time.Time) string {
	failure := logs.Failure{RequestID: reply.Header.Get(types.HeaderRequestID), Began: began, Patience: crashLogDelay}
	if reply.Header.Get(types.HeaderComponent) == "router" { // The call did not get as far as the function.
		return ""
	} else if reply.StatusCode < http.StatusInternalServerError {
		failure.Patience = briefLogDelay
	}
	return failure.Explain(ctx, call)
}

// memoryKill is what the function's status says of a kill for its use of memory, if anything.
func memoryKill(ctx context.Context, call *command.Call) string {
	for deadline := time.Now().Add(obituaryDelay); time.Now().Before(deadline); time.Sleep(obituaryDelay / 20) {
		fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
		if err != nil || resource.Refusal(fn) != nil { // Then the kill may be that of the update, which takes no calls.
			break
		}
		if health := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionInstancesHealthy); health != nil && health.Reason == types.ReasonOOMKilled {
			return "Its status says that " + health.Message
		}
	}
	return ""
}
