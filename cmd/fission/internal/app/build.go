package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
)

// builder turns declared commands into urfave/cli's.
type builder struct {
	host command.Host
	root command.Command
}

func (b builder) build(declared, group command.Command) *cli.Command {
	name, aliases := command.SplitNames(declared.Names)
	built := &cli.Command{
		Name:                      name,
		Aliases:                   aliases,
		Usage:                     declared.Summary,
		Description:               examples(declared.Examples),
		ArgsUsage:                 declared.Arguments,
		Flags:                     tidied(declared.Flags),
		DisableSliceFlagSeparator: true,
		OnUsageError:              explainUsageError,
		ShellComplete:             b.completer(group),
	}
	if declared.Run != nil {
		built.Action = b.action(declared)
		return built
	}
	built.Action = chooseVerb
	built.StopOnNthArg = new(1) // A misspelt verb is the mistake to report, not the flags after it.
	for _, verb := range declared.Verbs {
		built.Commands = append(built.Commands, b.build(verb, declared))
	}
	for _, names := range declared.Unsupported {
		built.Commands = append(built.Commands, unsupported(names))
	}
	return built
}

func (b builder) action(declared command.Command) cli.ActionFunc {
	return func(ctx context.Context, parsed *cli.Command) error {
		if parsed.Args().Present() && declared.Arguments == "" {
			return withHelp(parsed, strayArgument(parsed))
		}
		call := command.NewCall(b.host, parsed)
		run := declared.Run
		if resource.Drafts(call) {
			run = func(ctx context.Context, call *command.Call) error { return resource.Draft(ctx, call, declared.Run) }
		} else if !declared.Offline {
			if err := call.Connect(ctx); err != nil {
				return err
			}
		}
		err := run(ctx, call)
		if errors.As(err, new(command.UsageError)) {
			return withHelp(parsed, err)
		}
		if err != nil && call.Server != nil {
			return call.Explain(err)
		}
		return err
	}
}

func unsupported(names string) *cli.Command {
	name, aliases := command.SplitNames(names)
	return &cli.Command{
		Name: name, Aliases: aliases, Hidden: true, SkipFlagParsing: true,
		Usage: "Not supported by this version",
		Action: func(_ context.Context, parsed *cli.Command) error {
			return command.NotSupported(fmt.Sprintf("'%s'", parsed.FullName()))
		},
	}
}

func examples(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "Examples:\n\n  " + strings.Join(lines, "\n  ")
}
