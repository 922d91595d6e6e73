// Package setting ties flags to the fields of a resource, so that one table serves both create and
// update, and an update changes only what it names.
package setting

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
)

// Setting is a flag that fills in part of a T. Names and usage are as in package command.
type Setting[T any] struct {
	names, usage string
	form         form
	fallback     string
	set          func(target T, values []string) error
}

type form int

const (
	oneValue form = iota
	noValue
	manyValues
)

// Parsed is a setting whose value may be refused.
func Parsed[T any](names, usage string, set func(T, string) error) Setting[T] {
	return Setting[T]{names: names, usage: usage, set: func(target T, values []string) error { return set(target, values[0]) }}
}

// Text is a setting that takes any value.
func Text[T any](names, usage string, set func(T, string)) Setting[T] {
	return Parsed(names, usage, func(target T, value string) error {
		set(target, value)
		return nil
	})
}

// Count is a setting that takes a whole number, from 0 up.
func Count[T any](names, usage string, set func(T, int)) Setting[T] {
	return atLeast(0, names, usage, set)
}

// Positive is a setting that takes a whole number, from 1 up.
func Positive[T any](names, usage string, set func(T, int)) Setting[T] {
	return atLeast(1, names, usage, set)
}

func atLeast[T any](least int, names, usage string, set func(T, int)) Setting[T] {
	return Parsed(names, usage, func(target T, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < least {
			return fmt.Errorf("%q is not a whole number of %d or more", value, least)
		}
		set(target, n)
		return nil
	})
}

// Switch is a setting that is turned on by --name, and off by --name=false.
func Switch[T any](names, usage string, set func(T, bool)) Setting[T] {
	s := Text(names, usage, func(target T, value string) { set(target, value == "true") })
	s.form = noValue
	return s
}

// Repeated is a setting that may be given many times. Empty values are dropped, so giving only an
// empty one sets an empty list.
func Repeated[T any](names, usage string, set func(T, []string) error) Setting[T] {
	return Setting[T]{names: names, usage: usage, form: manyValues, set: func(target T, values []string) error {
		return set(target, slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" }))
	}}
}

// Default gives the value that a new object gets when the flag is absent.
func (s Setting[T]) Default(value string) Setting[T] {
	s.fallback = value
	return s
}

func (s Setting[T]) flag() cli.Flag {
	switch s.form {
	case noValue:
		return command.Switch(s.names, s.usage)
	case manyValues:
		flag := command.Repeated(s.names, s.usage)
		flag.DefaultText = s.fallback
		return flag
	default:
		flag := command.Text(s.names, s.usage)
		flag.DefaultText = s.fallback
		return flag
	}
}

func (s Setting[T]) apply(call *command.Call, target T) error {
	name, _ := command.SplitNames(s.names)
	var values []string
	switch {
	case call.Flags.IsSet(name) && s.form == manyValues:
		values = call.Flags.StringSlice(name)
	case call.Flags.IsSet(name):
		values = []string{fmt.Sprint(call.Flags.Value(name))}
	case s.fallback != "":
		values = []string{s.fallback}
	default:
		return nil
	}
	if err := s.set(target, values); err != nil {
		return command.Usagef("--%s: %w", name, err)
	}
	return nil
}

// Table is the settings of a command, in the order in which they are applied.
type Table[T any] []Setting[T]

// ForUpdate returns the table without its defaults.
func (t Table[T]) ForUpdate() Table[T] {
	bare := make(Table[T], len(t))
	for i, s := range t {
		bare[i] = s.Default("")
	}
	return bare
}

// Flags declares the table's flags.
func (t Table[T]) Flags() []cli.Flag {
	flags := make([]cli.Flag, len(t))
	for i, s := range t {
		flags[i] = s.flag()
	}
	return flags
}

// Apply writes the flags that were given, and the defaults of the others, into target.
func (t Table[T]) Apply(call *command.Call, target T) error {
	for _, s := range t {
		if err := s.apply(call, target); err != nil {
			return err
		}
	}
	return nil
}

// Ensure returns an optional part of a spec, which it first makes if it is absent.
func Ensure[T any](part **T) *T {
	if *part == nil {
		*part = new(T)
	}
	return *part
}
