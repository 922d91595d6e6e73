// Package topic is a STUB.
package topic

import "example.com/fission-bundle/cmd/fission/internal/command"

// Commands returns the group.
func Commands() command.Command { return command.Command{Names: "topic topics"} }
