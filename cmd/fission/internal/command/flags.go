package command

import (
	"context"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
)

// In this file, names is a flag's name and then its aliases, separated by spaces. A word of the
// usage that is in backquotes stands for the flag's value in help.

// Text is a flag with one value.
func Text(names, usage string) *cli.StringFlag {
	name, aliases := SplitNames(names)
	return &cli.StringFlag{Name: name, Aliases: aliases, Usage: usage}
}

// Required is a flag with one value, which must be given and not be empty.
func Required(names, usage string) *cli.StringFlag {
	flag := Text(names, usage)
	flag.Required = true
	flag.Action = func(_ context.Context, _ *cli.Command, value string) error {
		if value == "" {
			return Usagef("--%s cannot be empty", flag.Name)
		}
		return nil
	}
	return flag
}

// Repeated is a flag that may be given many times. Its values are not split at commas.
func Repeated(names, usage string) *cli.StringSliceFlag {
	name, aliases := SplitNames(names)
	return &cli.StringSliceFlag{Name: name, Aliases: aliases, Usage: usage}
}

// Switch is a flag with no value.
func Switch(names, usage string) *cli.BoolFlag {
	name, aliases := SplitNames(names)
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage}
}

// Timeout is the flag that [Call.WithTimeout] reads.
func Timeout(names string) cli.Flag {
	name, aliases := SplitNames(names)
	return &cli.DurationFlag{
		Name: name, Aliases: aliases, Value: time.Minute, DefaultText: "60s",
		Usage: "give up after this `DURATION`; 0 means never",
	}
}

// WithTimeout returns a context that ends when --timeout has passed.
func (c *Call) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := c.Flags.Duration("timeout"); limit != 0 {
		return context.WithTimeout(ctx, limit)
	}
	return context.WithCancel(ctx)
}

// UnsupportedFlags are flags of Fission's that this CLI lacks. They are hidden, and using one is
// an error. Each is declared as a switch, so a value after it is never looked at.
func UnsupportedFlags(names ...string) []cli.Flag {
	flags := make([]cli.Flag, len(names))
	for i, name := range names {
		flags[i] = &cli.GenericFlag{Name: name, Hidden: true, Value: anything{}, Action: func(context.Context, *cli.Command, cli.Value) error {
			return NotSupported("--" + name)
		}}
	}
	return flags
}

// anything is the value of a flag that may be written --flag, --flag=value or --flag value.
type anything struct{}

func (anything) Set(string) error { return nil }
func (anything) String() string   { return "" }
func (a anything) Get() any       { return a }
func (anything) IsBoolFlag() bool { return true }

// SplitNames parts a name from the aliases that follow it.
func SplitNames(names string) (name string, aliases []string) {
	all := strings.Fields(names)
	return all[0], all[1:]
}
