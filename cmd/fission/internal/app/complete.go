package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
)

// completionTimeout keeps a stuck server from freezing the user's shell.
const completionTimeout = 2 * time.Second

// completer offers the names of resources after a flag that takes one, and otherwise commands and flags.
func (b builder) completer(group command.Command) cli.ShellCompleteFunc {
	return func(ctx context.Context, parsed *cli.Command) {
		flag := awaitingValue(parsed)
		if flag == "" {
			cli.DefaultCompleteWithFlags(ctx, parsed)
			return
		}
		named := b.groupNamedBy(flag)
		if flag == "name" && parsed.Name != "create" {
			named = group
		}
		call := command.NewCall(b.host, parsed)
		if named.Objects == nil || call.Connect() != nil {
			return // With no offers, the shell completes file names.
		}
		ctx, cancel := context.WithTimeout(ctx, completionTimeout)
		defer cancel()
		names, _ := named.Objects(ctx, call) // An error would only garble the line being typed.
		for _, name := range names {
			fmt.Fprintln(b.host.Out, name)
		}
	}
}

// awaitingValue returns the name of the flag that ends the line, if it takes a value.
func awaitingValue(parsed *cli.Command) string {
	last := parsed.Args().Get(max(parsed.NArg()-1, 0))
	for _, flag := range slices.Concat(parsed.Flags, parsed.Root().Flags) {
		typed := slices.ContainsFunc(flag.Names(), func(name string) bool { return dashed(name) == last })
		if documented, ok := flag.(cli.DocGenerationFlag); typed && ok && documented.TakesValue() {
			return strings.TrimLeft(last, "-")
		}
	}
	return ""
}

// groupNamedBy relies on flags being named after the groups: --env, --function, --pkg or --pkgname.
func (b builder) groupNamedBy(flag string) command.Command {
	for _, group := range b.root.Verbs {
		// --package is the exception: it takes a file.
		if flag != "package" && slices.Contains(strings.Fields(group.Names), strings.TrimSuffix(flag, "name")) {
			return group
		}
	}
	return command.Command{}
}
