package main

import (
	"cmp"
	"io"
	"slices"
	"testing"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/testkit"
)

// completeCommand also has the flags that the library adds when it runs.
func completeCommand(t *testing.T) *cli.Command {
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("HOME", "~")
	command := newCommand()
	command.Writer = io.Discard
	testkit.Must(t, command.Run(t.Context(), []string{command.Name, "--help"}))
	return command
}

func TestBaselineOfFlags(t *testing.T) {
	surface.Baseline(t, "flags", surface.CommandFacts(completeCommand(t)))
}

func TestReferenceOfFlags(t *testing.T) {
	const general = "General"
	command := completeCommand(t)
	categories, flags := []string{general}, map[string][]cli.Flag{}
	for _, flag := range command.VisibleFlags() {
		category := cmp.Or(flag.(cli.CategorizableFlag).GetCategory(), general)
		if flags[category] = append(flags[category], flag); !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
	}
	page := surface.Notice + "# Flags of `fission-bundle`\n\n```text\n" + command.UsageText + "\n```\n\n" +
		"With no flags it is a whole platform on this machine. [Running `fission-bundle`](../bundle.md) explains it.\n"
	for _, category := range categories {
		page += "\n## " + surface.Prose(category) + "\n" + surface.FlagTable(flags[category])
	}
	surface.Generated(t, "docs/reference/flags.md", page)
}
