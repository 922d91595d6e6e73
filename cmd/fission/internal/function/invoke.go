package function

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func invocationFlags() []cli.Flag {
	method := command.Text("method", "the HTTP `METHOD`")
	method.Value, method.DefaultText = http.MethodGet, http.MethodGet
	return []cli.Flag{
		method,
		command.Repeated("header H", "send a header, as `NAME:VALUE`"),
		command.Text("body b", "send this `TEXT` as the body"),
		command.Repeated("query q", "send a query parameter, as `KEY=VALUE`"),
		command.Text("subpath", "the `PATH` that the function sees"),
		command.Timeout("timeout t"),
		command.Switch("async", "queue the call, and print its id"),
		command.Text("alias", "call the function through this `ALIAS`"),
		command.Text("version", "call this `VERSION` of the function, such as 3"),
	}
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
	callee, err := calleeOf(ctx, call)
	if err != nil {
		return err
	}
	if call.Flags.Bool("async") {
		header.Set(wire.HeaderInvokeMode, "async")
	} else if header.Get(types.HeaderRequestID) == "" { // With no reply, nothing else would lead to its log.
		header.Set(types.HeaderRequestID, uuid.NewString())
	}
	ctx, cancel := call.WithTimeout(ctx)
	defer cancel()
	return relay(ctx, call, rest.Invocation{
		Namespace: call.Namespace,
		Function:  versiontext.Callee(callee),
		Method:    strings.ToUpper(call.Flags.String("method")),
		Target:    target,
		Header:    header,
		Body:      strings.NewReader(call.Flags.String("body")),
	})
}

func calleeOf(ctx context.Context, call *command.Call) (ref *types.FunctionReference, err error) {
	ref = &types.FunctionReference{Name: call.Name(), Alias: call.Flags.String("alias")}
	switch byAlias, byVersion := call.Flags.IsSet("alias"), call.Flags.IsSet("version"); {
	case byAlias && byVersion:
		return nil, command.Usagef("give --alias or --version, not both")
	case byAlias && ref.Alias == "": // A script's unset variable must not mean the newest code.
		return nil, command.Usagef("--alias cannot be empty")
	case byVersion:
		if ref.Version, err = versions.Named(call, "version", ref.Name); err != nil {
			return nil, err
		}
	}
	return ref, versions.Check(ctx, call, ref)
}

// relay makes the call, and prints the reply's body as it arrives.
func relay(ctx context.Context, call *command.Call, invocation rest.Invocation) error {
	began := time.Now()
	reply, err := call.Platform.Invoke(ctx, invocation)
	if err != nil && timedOut(ctx) {
		return diagnoseUnfinished(ctx, call, err, invocation.Header, began)
	} else if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusBadRequest {
		return diagnose(ctx, call, reply, began)
	}
	if call.Flags.Bool("async") {
		return printAccepted(call, reply)
	}
	if _, err := io.Copy(call.Out, reply.Body); err != nil {
		return diagnoseUnfinished(ctx, call, err, reply.Header, began)
	}
	if location := reply.Header.Get("Location"); location != "" {
		call.Hintf("%s, Location: %s", reply.Status, location)
	}
	if call.Terminal { // A script is spared the request.
		if note := olderCodeNote(ctx, call); note != "" {
			call.Hintf("\n%s", note)
		}
	}
	return nil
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
