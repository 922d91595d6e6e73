// Package function is the "fission function" commands.
package function

import (
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/logs"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/route"
	"example.com/fission-bundle/types"
)

// Commands returns the group.
func Commands() command.Command {
	name := resource.NameFlag[*types.Function]
	return command.Command{
		Names:       "function fn",
		Summary:     "Manage functions, and call them",
		Objects:     resource.Names[*types.Function],
		Unsupported: []string{"run-local runl", "state", "tools"},
		Verbs: []command.Command{{
			Names:   "create",
			Summary: "Create a function, with its package and perhaps a route",
			Examples: []string{
				"fission fn create --name hello --env node --code hello.js --url /hello",
				"fission fn create --name shop --env python --deploy 'shop/*' --entrypoint app.main --prefix /shop --method GET,POST",
				"fission fn create --name report --env python --src 'report/*' --wait",
				"fission fn create --name cart --pkg shop --entrypoint cart.main",
			},
			Flags: slices.Concat([]cli.Flag{name(), packages.WaitFlag()}, packageFlags(), route.MatchFlags(), allSettings().Flags(), resource.SpecFlags()),
			Run:   create,
		}, {
			Names:    "update",
			Summary:  "Change a function's code, or the named fields",
			Examples: []string{"fission fn update --name hello --code hello.js", "fission fn update --name hello --fntimeout 10 --minscale 1"},
			Flags: slices.Concat([]cli.Flag{name(), command.Switch("force f", "change the package even if other functions share it"), packages.WaitFlag()},
				updateFlags(), resource.SpecFlags()),
			Run: update,
		}, {
			Names:   "run-container runc",
			Summary: "Create a function that runs an image of its own, on Kubernetes",
			Examples: []string{
				"fission fn run-container --name web --image nginx --port 80",
				"fission fn run-container --name files --image python --command 'python -m http.server' --args 8888 --minscale 0",
			},
			Flags: slices.Concat([]cli.Flag{name()}, containerSettings().Flags(), resource.SpecFlags()),
			Run:   runContainer,
		}, {
			Names:    "update-container updatec",
			Summary:  "Change the named fields of a function that runs an image of its own",
			Examples: []string{"fission fn update-container --name web --image nginx:alpine --maxscale 3"},
			Flags:    slices.Concat([]cli.Flag{name()}, containerSettings().ForUpdate().Flags(), resource.SpecFlags()),
			Run:      updateContainer,
		}, {
			Names:   "test",
			Summary: "Call a function, which needs no route for it, and print its reply",
			Examples: []string{
				"fission fn test --name hello",
				`fission fn test --name orders --method POST -H 'Content-Type: application/json' -b '{"item": 7}' -q dry=true`,
				"fission fn test --name hello --version 3",
				"fission fn test --name report --async",
			},
			Flags: append([]cli.Flag{name()}, invocationFlags()...),
			Run:   invoke,
		}, logs.Verb(), resultVerb(), deadLetterVerbs(), versionsVerb(), publishVerb(), rollbackVerb(), pruneVerb(), {
			Names:    "get",
			Summary:  "Print a function's code",
			Examples: []string{"fission fn get --name hello > hello.js", "fission fn get --name hello --version 3"},
			Flags:    []cli.Flag{name(), command.Text("version", "print the code of this `VERSION`, not that which is stored now")},
			Run:      printCode,
		}, {
			Names:    "getmeta",
			Summary:  "Show a function's metadata, or with -o the whole resource",
			Examples: []string{"fission fn getmeta --name hello -o yaml"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      printMetadata,
		}, {
			Names:    "describe",
			Summary:  "Show a function's serving version, settings, package, aliases, routes, instances and conditions",
			Examples: []string{"fission fn describe --name hello"},
			Flags:    []cli.Flag{name()},
			Run:      describe,
		}, {
			Names:    "list",
			Summary:  "List functions",
			Examples: []string{"fission fn list -A"},
			Flags:    resource.ListFlags(),
			Run:      view().ListAll,
		}, {
			Names:    "delete",
			Summary:  "Delete a function and its versions, and leave its package, aliases and triggers",
			Examples: []string{"fission fn delete --name hello"},
			Flags:    []cli.Flag{name(), resource.IgnoreNotFoundFlag()},
			Run:      remove,
		}, {
			Names:    "pods pod po",
			Summary:  "List a function's instances",
			Examples: []string{"fission fn pods --name hello"},
			Flags:    []cli.Flag{name(), resource.OutputFlag()},
			Run:      listInstances,
		}, resource.WaitVerb[*types.Function]("fission fn wait --name hello --for condition=Ready --timeout 10s")},
	}
}

func packageFlags() []cli.Flag {
	return append([]cli.Flag{
		command.Text("env", "the `ENVIRONMENT` that runs the code"),
		command.Text("pkgname pkg", "run this stored `PACKAGE`, in its environment"),
	}, packages.CodeFlags()...)
}

func updateFlags() []cli.Flag { return append(packageFlags(), allSettings().ForUpdate().Flags()...) }
