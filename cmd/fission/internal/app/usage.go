package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/spelling"
)

// chooseVerb is the action of a group, which runs when none of its verbs was named.
func chooseVerb(ctx context.Context, group *cli.Command) error {
	switch words := group.Args().Slice(); {
	case len(words) > 1 && words[0] == "help":
		return cli.ShowCommandHelp(ctx, group, words[1])
	case len(words) > 0 && words[0] != "help":
		var names []string
		for _, verb := range group.VisibleCommands() {
			names = append(names, verb.Names()...)
		}
		return withHelp(group, fmt.Errorf("'%s' has no command %q%s", group.FullName(), words[0], spelling.Suggestion(words[0], "", names)))
	case group == group.Root():
		return cli.ShowRootCommandHelp(group)
	}
	return cli.ShowSubcommandHelp(group)
}

func strayArgument(parsed *cli.Command) error {
	if takesLiterals(parsed) { // The argument may be a secret.
		return errors.New("unexpected argument; every value follows a flag, and --from-literal takes KEY=VALUE as one word, in quotes if it has spaces")
	}
	advice := "every value follows a flag, such as --name"
	switch stray := parsed.Args().First(); {
	case stray == "true", stray == "false":
		advice = "a switch takes its value as in --flag=" + stray
	case parsed.IsSet("deploy"), parsed.IsSet("src"):
		advice = "quote a glob, as in --deploy 'app/*', so that the shell does not expand it"
	}
	return fmt.Errorf("unexpected argument %q; %s", parsed.Args().First(), advice)
}

func takesLiterals(parsed *cli.Command) bool {
	return slices.ContainsFunc(parsed.Flags, func(flag cli.Flag) bool { return flag.Names()[0] == "from-literal" })
}

// explainUsageError rewords the parser's two commonest complaints, which it gives only as text.
func explainUsageError(_ context.Context, parsed *cli.Command, err error, _ bool) error {
	flags := slices.Concat(parsed.VisibleFlags(), parsed.VisiblePersistentFlags())
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var names []string
		for _, flag := range flags {
			names = append(names, flag.Names()...)
		}
		err = fmt.Errorf("unknown flag %s%s", dashed(typed), spelling.Suggestion(typed, "--", names))
	} else if strings.HasPrefix(err.Error(), "Required flag") {
		missing := slices.DeleteFunc(flags, func(flag cli.Flag) bool { return !isRequired(flag) || flag.IsSet() })
		err = errors.New("missing " + output.Join(missing, " and ", func(flag cli.Flag) string { return dashed(flag.Names()[0]) }))
		if parsed.Args().Present() {
			err = strayArgument(parsed)
		}
	}
	return withHelp(parsed, err)
}

func withHelp(parsed *cli.Command, mistake error) error {
	return command.Usagef("%w\nRun '%s --help' for usage.", mistake, parsed.FullName())
}

// tidied gives flags a shorter line in help than the library's, which repeats the value for each alias.
func tidied(flags []cli.Flag) []cli.Flag {
	for _, flag := range flags {
		flag.(interface{ SetStringer(cli.FlagStringFunc) }).SetStringer(helpLine)
	}
	return flags
}

func helpLine(flag cli.Flag) string {
	documented := flag.(cli.DocGenerationFlag)
	synopsis, usage := output.Join(flag.Names(), ", ", dashed), documented.GetUsage()
	if parts := strings.Split(usage, "`"); len(parts) == 3 {
		synopsis, usage = synopsis+" "+parts[1], strings.Join(parts, "")
	}
	if _, repeats := flag.(*cli.StringSliceFlag); repeats {
		usage += " (repeatable)"
	}
	if fallback := documented.GetDefaultText(); fallback != "" {
		usage += " (default: " + fallback + ")"
	}
	if isRequired(flag) {
		usage += " (required)"
	}
	return synopsis + "\t" + usage
}

func isRequired(flag cli.Flag) bool {
	required, ok := flag.(cli.RequiredFlag)
	return ok && required.IsRequired()
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
