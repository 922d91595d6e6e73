package archive

import "example.com/fission-bundle/cmd/fission/internal/command"

// Commands returns the group.
func Commands() command.Command {
	return command.Command{Names: "archive ar", Summary: "Manage stored archives", Unsupported: []string{"upload", "list"}}
}
