package app

import (
	"context"
	"fmt"
	"io"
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
			b.offerWords(parsed)
			return
		}
		named := b.groupNamedBy(flag)
		if flag == "name" && parsed.Name != "create" {
			named = group
		}
		call := command.NewCall(b.host, parsed)
		call.Patience, call.Err = 0, io.Discard // Someone is typing.
		ctx, cancel := context.WithTimeout(ctx, completionTimeout)
		defer cancel()
		if named.Objects == nil || call.Connect(ctx) != nil {
			return // With no offers, the shell completes file names.
		}
		names, _ := named.Objects(ctx, call) // An error would only garble the line being typed.
		for _, name := range names {
			fmt.Fprintln(b.host.Out, name)
		}
	}
}

// offerWords prints flags if one has been begun, and otherwise verbs. The shell drops those that do not fit.
func (b builder) offerWords(parsed *cli.Command) {
	if !strings.HasPrefix(lastWord(parsed), "-") {
		for _, verb := range parsed.VisibleCommands() {
			for _, name := range verb.Names() {
				fmt.Fprintf(b.host.Out, "%s:%s\n", name, verb.Usage)
			}
		}
		return
	}
	for _, flag := range slices.Concat(parsed.VisibleFlags(), parsed.VisiblePersistentFlags()) {
		for _, name := range flag.Names() {
			fmt.Fprintf(b.host.Out, "%s:%s\n", dashed(name), strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", ""))
		}
	}
}

func lastWord(parsed *cli.Command) string { return parsed.Args().Get(max(parsed.NArg()-1, 0)) }

// awaitingValue returns the name of the flag that ends the line, if it takes a value.
func awaitingValue(parsed *cli.Command) string {
	last := lastWord(parsed)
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
