// Package command is what every command of the CLI is made of: a declaration, its flags, and the
// call that it runs with.
package command

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"
)

// Command declares a verb, or a group of them.
type Command struct {
	// Names is the name and then the aliases, separated by spaces.
	Names   string
	Summary string
	// Examples are command lines, ready to paste.
	Examples []string
	// Arguments is the synopsis of what may follow the verb besides flags. If it is set, Run checks them.
	Arguments string
	Flags     []cli.Flag
	Run       func(context.Context, *Call) error
	// Offline leaves it to Run to call [Call.Connect], if it needs a server at all.
	Offline bool

	// Verbs makes the command a group.
	Verbs []Command
	// Objects lists the names of the group's resources, for the shell to complete.
	Objects func(context.Context, *Call) ([]string, error)
	// Unsupported lists Fission's verbs that the group lacks, each in the form of Names.
	Unsupported []string
}

// UsageError is a mistake in the command line itself.
type UsageError struct{ error }

// Usagef makes a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// NotSupported is the error for a command or flag of Fission's that this CLI lacks.
func NotSupported(what string) error { return fmt.Errorf("%s is not supported by this version", what) }
