// Package watchtrigger is a STUB.
package watchtrigger

import "example.com/fission-bundle/cmd/fission/internal/command"

// Commands returns the group.
func Commands() command.Command { return command.Command{Names: "watch w"} }
