// Command fission-bundle runs the platform: all of its roles, or those that its flags name.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	_ "time/tzdata" // Schedules name time zones, and a host may have none installed.

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
	"example.com/fission-bundle/internal/ownlog"
	"example.com/fission-bundle/internal/resident"
	_ "example.com/fission-bundle/internal/sandbox/early" // The program is also each sandbox's helper.
	"example.com/fission-bundle/internal/tracing/export"
	"example.com/fission-bundle/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal then ends the process at once.
	var err error
	if other := programFor(os.Args[1:]); other != nil {
		err = other(ctx, os.Environ(), os.Stderr)
	} else {
		err = newCommand().Run(ctx, os.Args)
	}
	if err != nil {
		reportFatal(err, os.Args[1:], os.Getenv, os.Stderr)
		os.Exit(1)
	}
}

func newCommand() *cli.Command {
	return &cli.Command{
		Name:            "fission-bundle",
		Usage:           "serve functions; with no flags, a whole platform on this machine",
		UsageText:       "fission-bundle [--apiserver] [--router] [--poolmgr] [--buildermgr] [--storage] [--timer] [--mqt] [--kubewatcher] [options]",
		Version:         version.Full(),
		Flags:           flags(os.Getenv),
		HideHelpCommand: true,
		Action:          run,
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see: fission-bundle --help", err)
		},
	}
}

func run(ctx context.Context, command *cli.Command) error {
	format, formatErr := logFormatFrom(command, os.Getenv, os.Stderr)
	level, levelErr := logLevelFrom(command)
	if err := errors.Join(formatErr, levelErr); err != nil {
		return err
	}
	log := ownlog.New(os.Stderr, format, level)
	adoptLibraries(log)
	config, err := configFrom(command, os.Getenv, log)
	if err != nil {
		return err
	}
	if makesSpans(config.Roles) {
		var flush func()
		config.TracerProvider, flush = export.Start(os.Getenv, serviceName(config.Roles), log)
		defer flush()
	}
	config.Executable, _ = os.Executable() // Without it, the environments that need it say so.
	config.Environ, config.FunctionOutput = os.Environ(), ownlog.Echo(os.Stdout, format)
	// An output that closes must not end the platform. Instances would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if os.Getenv("GOGC") == "" {
		resident.PaceCollector()
	}
	if slices.Contains(config.Roles, bundle.Fetcher) { // There is one in each pod.
		resident.ReleaseProgram()
	}
	go resident.TrimWhenQuiet(ctx)
	return bundle.Run(ctx, config)
}
