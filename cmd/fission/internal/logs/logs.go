// Package logs is "fission function logs", and the lines that explain a failed call.
package logs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	defaultCount = 20
	followWait   = 25 * time.Second
	retryPause   = 500 * time.Millisecond
)

// Verb returns the command.
func Verb() command.Command {
	return command.Command{
		Names:   "logs log",
		Summary: "Print what a function has printed",
		Examples: []string{
			"fission fn logs --name hello --follow",
			"fission fn logs --name hello --since 1h --grep timeout --detail",
			"fission fn logs --name hello --request-id ID -o json",
		},
		Flags: append([]cli.Flag{
			resource.NameFlag[*types.Function](),
			command.Switch("follow f", "go on printing lines as they come"),
			&cli.IntFlag{Name: "recordcount", Usage: "print the last `N` lines; 0 means all", DefaultText: "20; all with --since or --request-id"},
			command.Switch("reverse r", "print the newest line first"),
			command.Switch("detail d", "print each line's time, instance, stream and request id too"),
			command.Text("pod", "only the lines of this `INSTANCE`"),
			command.Text("since", "only the lines since this `TIME`, in RFC 3339, or of a duration such as 10m"),
			command.Text("request-id", "only the lines of the call with this `ID`"),
			command.Text("grep", "only the lines that have this `TEXT`; it is not a pattern, and case matters"),
			command.Text("output o", "the `FORMAT`: json, for one object a line"),
			&cli.BoolFlag{Name: "all-pods", Hidden: true}, // That is what it does anyway.
			&cli.StringFlag{Name: "dbtype", Hidden: true},
		}, command.UnsupportedFlags("pod-namespace", "trace-id", "level", "alias", "version")...),
		Run: run,
	}
}

func run(ctx context.Context, call *command.Call) error {
	request, err := requestOf(call)
	if err != nil {
		return err
	}
	printer, err := printerOf(call)
	if err != nil {
		return err
	}
	// A filter can leave out pieces, and those that remain must not pass for one line.
	lines := joiner{apart: request.Contains != ""}
	var held []wire.LogLine
	found := false
	show := func(whole []wire.LogLine) error {
		if found = found || len(whole) > 0; call.Flags.Bool("reverse") {
			held = append(held, whole...)
			return nil
		}
		return printer.print(call.Out, whole)
	}
	take := func(page []wire.LogLine) error { return show(lines.join(page)) }

	if err = readStored(ctx, call, &request, take); err == nil && call.Flags.Bool("follow") {
		if !found {
			call.Hintf("Waiting for function %q to print something. Ctrl-C stops.", call.Name())
		}
		err = follow(ctx, call, request, func(cause error) {
			call.Warnf("trying again, and will go on from the last line: %v", cause)
		}, take)
	}
	if err == nil {
		err = show(lines.rest())
	}
	if err != nil {
		return err
	}
	if !found && ctx.Err() == nil {
		explainEmpty(call, request)
	}
	slices.Reverse(held)
	return printer.print(call.Out, held)
}

func requestOf(call *command.Call) (request wire.LogRequest, err error) {
	flags := call.Flags
	for _, name := range []string{"pod", "since", "request-id", "grep"} {
		if flags.IsSet(name) && flags.String(name) == "" { // A script's unset variable must not select all.
			return request, command.Usagef("--%s cannot be empty", name)
		}
	}
	request.LogFilter = wire.LogFilter{
		Namespace: call.Namespace, Function: call.Name(),
		Instance: flags.String("pod"), RequestID: flags.String("request-id"), Contains: flags.String("grep"),
	}
	if flags.IsSet("since") {
		if err := request.SetSince(flags.String("since")); err != nil {
			return request, command.Usagef("--since: %w", err)
		}
	}
	switch request.Last = flags.Int("recordcount"); {
	case request.Last < 0:
		return request, command.Usagef("--recordcount is %d; give a number of lines, or 0 for all", request.Last)
	case !flags.IsSet("recordcount") && !flags.IsSet("since") && !flags.IsSet("request-id"):
		request.Last = defaultCount
	}
	if flags.Bool("follow") && flags.Bool("reverse") {
		return request, command.Usagef("--follow prints the newest line last; leave out --reverse")
	}
	if store := strings.ToLower(flags.String("dbtype")); store == "loki" {
		call.Warnf("--dbtype has no effect: the lines come from the platform's own log store")
	} else if !slices.Contains([]string{"", "kubernetes", "influxdb", "sqlite"}, store) {
		return request, command.Usagef("--dbtype: there is no log database of the type %q; leave it out, since the platform knows its own", store)
	}
	return request, nil
}

// readStored passes on the lines that are stored now, and leaves the request at their end.
func readStored(ctx context.Context, call *command.Call, request *wire.LogRequest, take func([]wire.LogLine) error) error {
	for {
		page, err := call.Platform.Logs(ctx, *request)
		if err != nil {
			return err
		}
		request.Cursor = page.Cursor
		if err := take(page.Lines); err != nil || !page.More {
			return err
		}
	}
}

// follow passes on new lines until ctx ends. Its cursor outlasts a platform that restarts.
func follow(ctx context.Context, call *command.Call, request wire.LogRequest, lost func(error), take func([]wire.LogLine) error) error {
	request.Wait = followWait
	for away := false; ; {
		attempt, cancel := context.WithTimeout(ctx, 2*followWait) // A connection can die without a word.
		page, err := call.Platform.Logs(attempt, request)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			away, request.Cursor = false, page.Cursor
			if err := take(page.Lines); err != nil {
				return err
			}
		case apierrors.IsBadRequest(err) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
			return err
		default:
			if !away {
				lost(err)
			}
			away = true
			select {
			case <-time.After(retryPause):
			case <-ctx.Done():
			}
		}
	}
}

func explainEmpty(call *command.Call, request wire.LogRequest) {
	if request.Within != 0 || request.LogFilter != (wire.LogFilter{Namespace: call.Namespace, Function: call.Name()}) {
		call.Hintf("No line of function %q matches.", call.Name())
		return
	}
	call.Hintf("The log of function %q is empty. To call it: fission fn test -n %s --name %[1]s\n"+
		"If it has printed something, see: fission check", call.Name(), call.Namespace)
}
