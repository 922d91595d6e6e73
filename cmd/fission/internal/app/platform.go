package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/version"
	"example.com/fission-bundle/internal/wire"
)

// probeTimeout bounds the commands that people run to learn whether the server is stuck.
const probeTimeout = 15 * time.Second

func withProbeTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, probeTimeout, errors.New("it has not answered in "+probeTimeout.String()))
}

func versionCommand() command.Command {
	return command.Command{
		Names:    "version",
		Summary:  "Print the versions of this client and of the server",
		Examples: []string{"fission version --client-only"},
		Flags:    []cli.Flag{command.Switch("client-only", "do not ask the server")},
		Offline:  true,
		Run:      printVersions,
	}
}

func printVersions(ctx context.Context, call *command.Call) error {
	fmt.Fprintln(call.Out, "client:", version.Full())
	if call.Flags.Bool("client-only") {
		return nil
	}
	if err := call.Connect(ctx); err != nil {
		return err
	}
	ctx, cancel := withProbeTimeout(ctx)
	defer cancel()
	info, err := call.Platform.Info(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(call.Out, "server:", info.Version)
	return nil
}

func checkCommand() command.Command {
	return command.Command{
		Names:    "check",
		Summary:  "Say which server this client uses, and whether each of its parts is healthy",
		Examples: []string{"fission check"},
		Flags:    command.UnsupportedFlags("pre"),
		Run:      check,
	}
}

func check(ctx context.Context, call *command.Call) error {
	fmt.Fprintf(call.Out, "Server:    %s (from %s)\nNamespace: %s\n", call.Location, call.Origin, call.Namespace)
	ctx, cancel := withProbeTimeout(ctx)
	defer cancel()
	info, err := call.Platform.Info(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(call.Out, "Version:   %s (this client: %s)\n", info.Version, version.String())
	if info.RouterURL != "" {
		fmt.Fprintf(call.Out, "Router:    %s\n", info.RouterURL)
	}
	checks, err := call.Platform.Checks(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(call.Out)
	if err := output.Table(call.Out, checkColumns(), checks); err != nil {
		return err
	}
	if failed := slices.DeleteFunc(checks, func(c wire.Check) bool { return c.Healthy }); len(failed) > 0 {
		return errors.New("not healthy: " + output.Join(failed, ", ", func(c wire.Check) string { return c.Name }))
	}
	return nil
}

func checkColumns() []output.Column[wire.Check] {
	return []output.Column[wire.Check]{
		output.Col("CHECK", func(c wire.Check) any { return c.Name }),
		output.Col("RESULT", func(c wire.Check) any {
			if c.Healthy {
				return "ok"
			}
			return "FAILED"
		}),
		output.Col("DETAIL", func(c wire.Check) any { return c.Detail }),
	}
}
