// Package timetrigger is a STUB.
package timetrigger

import "example.com/fission-bundle/cmd/fission/internal/command"

// Commands returns the group.
func Commands() command.Command { return command.Command{Names: "timetrigger tt timer"} }
