package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// maxDiagnosis bounds how much of a failed call's reply is shown.
	maxDiagnosis = 1 << 20
	// obituaryDelay is how long the cause of a crash gets to reach the function's status.
	obituaryDelay = time.Second
)

func invocationFlags() []cli.Flag {
	method := command.Text("method", "the HTTP `METHOD`")
	method.Value, method.DefaultText = http.MethodGet, http.MethodGet
	return append([]cli.Flag{
		method,
		command.Repeated("header H", "send a header, as `NAME:VALUE`"),
		command.Text("body b", "send this `TEXT` as the body"),
		command.Repeated("query q", "send a query parameter, as `KEY=VALUE`"),
		command.Text("subpath", "the `PATH` that the function sees"),
		command.Timeout("timeout t"),
		command.Switch("async", "queue the call, and print its id"),
	}, command.UnsupportedFlags("alias", "version")...)
}

func invoke(ctx context.Context, call *command.Call) error {
	header, err := parseHeaders(call.Flags.StringSlice("header"))
	if err != nil {
		return err
	}
	target, err := requestTarget(call.Flags.String("subpath"), call.Flags.StringSlice("query"))
	if err != nil {
		return err
	}
	if call.Flags.Bool("async") {
		header.Set(wire.HeaderInvokeMode, "async")
	}
	ctx, cancel := call.WithTimeout(ctx)
	defer cancel()
	err = relay(ctx, call, rest.Invocation{
		Namespace: call.Namespace,
		Function:  call.Name(),
		Method:    strings.ToUpper(call.Flags.String("method")),
		Target:    target,
		Header:    header,
		Body:      strings.NewReader(call.Flags.String("body")),
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("function %q did not finish its reply within %s; allow longer with --timeout", call.Name(), call.Flags.Duration("timeout"))
	}
	return err
}

// relay makes the call, and prints the reply's body as it arrives.
func relay(ctx context.Context, call *command.Call, invocation rest.Invocation) error {
	reply, err := call.Platform.Invoke(ctx, invocation)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusBadRequest {
		return diagnose(ctx, call, reply)
	}
	if call.Flags.Bool("async") {
		return printAccepted(call, reply)
	}
	if _, err := io.Copy(call.Out, reply.Body); err != nil {
		return fmt.Errorf("the reply of function %q was cut short: %w", invocation.Function, err)
	}
	if location := reply.Header.Get("Location"); location != "" {
		call.Hintf("%s, Location: %s", reply.Status, location)
	}
	return nil
}

// diagnose tells a failure that the platform reports from an error status of the function's own.
func diagnose(ctx context.Context, call *command.Call, reply *http.Response) error {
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
	return errors.New(strings.TrimSpace(fmt.Sprintf("function %q %s\n%s", call.Name(), verdict, detail)))
}

// memoryKill is what the function's status says of a kill for its use of memory, if anything.
func memoryKill(ctx context.Context, call *command.Call) string {
	for deadline := time.Now().Add(obituaryDelay); time.Now().Before(deadline); time.Sleep(obituaryDelay / 20) {
		fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
		if err != nil {
			break
		}
		if health := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionInstancesHealthy); health != nil && health.Reason == types.ReasonOOMKilled {
			return "Its status says that " + health.Message
		}
	}
	return ""
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !ok || name == "" || strings.ContainsAny(name, " =\t") || strings.ContainsAny(line, "\r\n") {
			return nil, command.Usagef("--header: %q is not NAME:VALUE, on one line", line)
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

// requestTarget joins a path, which may be escaped already and have a query, with more parameters.
func requestTarget(subpath string, parameters []string) (string, error) {
	target, err := url.ParseRequestURI("/" + strings.TrimPrefix(subpath, "/"))
	if err != nil {
		return "", command.Usagef("--subpath: %q is not a path: %w", subpath, errors.Unwrap(err))
	}
	var query []string
	if target.RawQuery != "" {
		query = append(query, strings.NewReplacer(" ", "%20", "#", "%23").Replace(target.RawQuery))
	}
	for _, parameter := range parameters {
		key, value, _ := strings.Cut(parameter, "=")
		if key == "" {
			return "", command.Usagef("--query: %q is not KEY=VALUE", parameter)
		}
		query = append(query, url.QueryEscape(key)+"="+url.QueryEscape(value))
	}
	target.RawQuery = strings.Join(query, "&")
	return target.RequestURI(), nil
}
