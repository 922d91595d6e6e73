// Package configuration is the "fission secret" and "fission configmap" commands.
package configuration

import "example.com/fission-bundle/cmd/fission/internal/command"

// SecretCommands returns the group for secrets.
func SecretCommands() command.Command {
	return command.Command{Names: "secret", Summary: "Manage secrets"}
}

// ConfigMapCommands returns the group for config maps.
func ConfigMapCommands() command.Command {
	return command.Command{Names: "configmap", Summary: "Manage config maps"}
}
