// Package mqtrigger is a STUB.
package mqtrigger

import "example.com/fission-bundle/cmd/fission/internal/command"

// Commands returns the group.
func Commands() command.Command { return command.Command{Names: "mqtrigger mqt messagequeue"} }
