// Package packages is the "fission package" commands, and the handling of code that the function
// commands share with them.
package packages

import (
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[*types.Package]
	file := func() cli.Flag { return command.Text("output o", "the `FILE` to write (default: standard output)") }
	return command.Command{
		Names:   "package pkg",
		Summary: "Manage packages: code that one or more functions run",
		Objects: resource.Names[*types.Package],
		Verbs: []command.Command{{
			Names:   "create add",
			Summary: "Create a package",
			Examples: []string{
				"fission pkg create --name shop --env python --deploy 'shop/*'",
				"fission pkg create --name shop --env python --src 'shop/*' --wait",
				"fission fn create --name cart --pkg shop --entrypoint cart.main",
			},
			Flags: slices.Concat([]cli.Flag{
				command.Text("name", "the `NAME` of the package (default: made up)"),
				command.Required("env", "the `ENVIRONMENT` that the code is written for"),
				WaitFlag(),
			}, CodeFlags(), resource.SpecFlags()),
			Run: create,
		}, {
			Names:    "update",
			Summary:  "Change a package, and so the functions that use it",
			Examples: []string{"fission pkg update --name shop --deploy 'shop/*' --force"},
			Flags: slices.Concat([]cli.Flag{
				name(),
				command.Text("env", "move the package and its functions to this `ENVIRONMENT`"),
				command.Switch("force f", "change it even if several functions share it"),
				WaitFlag(),
			}, CodeFlags(), resource.SpecFlags()),
			Run: update,
		}, {
			Names:    "rebuild",
			Summary:  "Build a package's source again, with its environment's present builder",
			Examples: []string{"fission pkg rebuild --name shop --wait"},
			Flags:    []cli.Flag{name(), WaitFlag()},
			Run:      rebuild,
		}, {
			Names:    "follow",
			Summary:  "Show the log of a package's latest build until that ends, and fail if it does",
			Examples: []string{"fission pkg follow --name shop"},
			Flags:    []cli.Flag{name()},
			Run:      follow,
		}, {
			Names:    "list",
			Summary:  "List packages",
			Examples: []string{"fission pkg list --orphan"},
			Flags: append(resource.ListFlags(),
				command.Switch("orphan", "only those that no function uses"),
				command.Text("status", "only those with this build `STATUS`")),
			Run: list,
		}, {
			Names:    "info",
			Summary:  "Show a package's archives, status and functions",
			Examples: []string{"fission pkg info --name shop"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      info,
		}, {
			Names:    "getsrc",
			Summary:  "Fetch a package's source archive",
			Examples: []string{"fission pkg getsrc --name shop -o source.zip"},
			Flags:    []cli.Flag{name(), file()},
			Run:      getSource,
		}, {
			Names:    "getdeploy",
			Summary:  "Fetch a package's deployment archive",
			Examples: []string{"fission pkg getdeploy --name shop -o shop.zip"},
			Flags:    []cli.Flag{name(), file()},
			Run:      getDeployment,
		}, {
			Names:    "delete",
			Summary:  "Delete a package that no function uses",
			Examples: []string{"fission pkg delete --name shop", "fission pkg delete --orphan"},
			Flags: []cli.Flag{
				command.Text("name", "the `NAME` of the package"),
				command.Switch("orphan", "delete every package that no function uses"),
				command.Switch("force f", "delete it even if functions use it"),
				resource.IgnoreNotFoundFlag(),
			},
			Run: remove,
		}, resource.WaitVerb[*types.Package]("fission pkg wait --name shop --for condition=Ready")},
	}
}
