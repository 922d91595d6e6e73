// Package app puts the CLI together: the tree of commands, help, completion and exit statuses.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/alias"
	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/backups"
	"example.com/fission-bundle/cmd/fission/internal/canary"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/configuration"
	"example.com/fission-bundle/cmd/fission/internal/dashboard"
	"example.com/fission-bundle/cmd/fission/internal/dev"
	"example.com/fission-bundle/cmd/fission/internal/environment"
	"example.com/fission-bundle/cmd/fission/internal/function"
	"example.com/fission-bundle/cmd/fission/internal/mqtrigger"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/route"
	"example.com/fission-bundle/cmd/fission/internal/spec"
	"example.com/fission-bundle/cmd/fission/internal/starter"
	"example.com/fission-bundle/cmd/fission/internal/timetrigger"
	"example.com/fission-bundle/cmd/fission/internal/token"
	"example.com/fission-bundle/cmd/fission/internal/topic"
	"example.com/fission-bundle/cmd/fission/internal/watchtrigger"
	"example.com/fission-bundle/internal/version"
)

const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func commands() command.Command {
	return command.Command{
		Names:   "fission",
		Summary: "Deploy and manage functions on fission-bundle",
		Examples: []string{
			"fission dev hello.js",
			"fission env create --name node --image node",
			"fission fn create --name hello --env node --code hello.js --url /hello",
			"fission fn test --name hello",
		},
		Flags: command.GlobalFlags(),
		Verbs: []command.Command{
			environment.Commands(), packages.Commands(), function.Commands(), alias.Commands(), route.Commands(), canary.Commands(),
			timetrigger.Commands(), mqtrigger.Commands(), watchtrigger.Commands(), topic.Commands(),
			configuration.SecretCommands(), configuration.ConfigMapCommands(), archive.Commands(),
			spec.Commands(), dev.Command(), starter.Command(),
			backups.BackupCommand(), backups.RestoreCommand(), token.Commands(), dashboard.Command(), checkCommand(), versionCommand(),
		},
		Unsupported: []string{
			"support", "plugin plugins", "workflow wf", "tenant",
		},
	}
}

// Run runs a command line, less the program's name, and returns the exit status.
func Run(ctx context.Context, args []string, host command.Host) int {
	if len(args) > 0 && args[0] == "help" { // The library's help command looks only one level down.
		args = append(slices.Clone(args[1:]), "--help")
	}
	err := newRoot(host).Run(ctx, append([]string{"fission"}, args...))
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		fmt.Fprintln(host.Err, "Interrupted:", err)
		return exitInterrupted
	}
	fmt.Fprintln(host.Err, "Error:", err)
	if errors.As(err, new(command.UsageError)) {
		return exitUsage
	}
	return exitFailed
}

func newRoot(host command.Host) *cli.Command {
	declared := commands()
	root := builder{host, declared}.build(declared, declared)
	root.Writer, root.ErrWriter = host.Out, host.Err
	root.Version = version.String()
	root.HideHelpCommand = true
	root.ExitErrHandler = func(context.Context, *cli.Command, error) {} // The default would exit the process.
	root.EnableShellCompletion = true
	root.ConfigureShellCompletionCommand = func(completion *cli.Command) {
		completion.Hidden = false
		completion.Usage = "Print the completion script for bash, zsh, fish or pwsh"
		completion.Action = chooseVerb
	}
	return root
}
