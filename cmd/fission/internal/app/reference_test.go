package app

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/testkit"
)

// completeRoot also has the commands and flags that the library adds when it runs.
func completeRoot(t *testing.T) *cli.Command {
	root := newRoot(command.Host{Out: io.Discard, Err: io.Discard})
	testkit.Must(t, root.Run(t.Context(), []string{root.Name, "--help"}))
	return root
}

func TestBaselineOfCommands(t *testing.T) {
	surface.Baseline(t, "commands", surface.CommandFacts(completeRoot(t)))
}

func TestReferenceOfCommands(t *testing.T) {
	var page strings.Builder
	page.WriteString(surface.Notice + "# Commands of `fission`\n\n" +
		"This is what `fission help COMMAND` prints. [The CLI](../cli.md) explains it. The flags of `fission` itself, but for `--version`, may follow any command.\n")
	root := completeRoot(t)
	describe(&page, root.Name, root)
	surface.Generated(t, "docs/reference/cli.md", page.String())
}

func describe(page *strings.Builder, path string, built *cli.Command) {
	fmt.Fprintf(page, "\n%s %s\n\n%s.\n", strings.Repeat("#", max(2, len(strings.Fields(path)))), path, surface.Prose(built.Usage))
	if built.ArgsUsage != "" {
		fmt.Fprintf(page, "\nUsage: `%s %s`\n", path, built.ArgsUsage)
	}
	if lines, has := strings.CutPrefix(built.Description, "Examples:\n"); has {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll(lines, "\n  ", "\n"))
	}
	page.WriteString(surface.FlagTable(built.VisibleFlags()))
	var verbs [][]string
	for _, verb := range built.VisibleCommands() {
		verbs = append(verbs, []string{surface.Link(path + " " + verb.Name), surface.Code(verb.Aliases...), surface.Prose(verb.Usage)})
	}
	page.WriteString(surface.Table([]string{"Command", "Also", "Does"}, verbs))
	for _, verb := range built.VisibleCommands() {
		describe(page, path+" "+verb.Name, verb)
	}
}
