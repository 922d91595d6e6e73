// Package spec is the "fission spec" commands, which make a platform match a spec directory, and the reverse.
package spec

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
)

// Commands returns the group.
func Commands() command.Command {
	return command.Command{
		Names:   "spec specs",
		Summary: "Declare resources in files, and make the platform match them",
		Verbs: []command.Command{{
			Names:    "init",
			Summary:  "Start a spec directory, for create commands to write to with --spec",
			Examples: []string{"fission spec init", "fission spec init --specdir deploy --name shop"},
			Flags:    append([]cli.Flag{resource.SpecDirFlag()}, identityFlags()...),
			Offline:  true,
			Run:      initialize,
		}, {
			Names:    "validate",
			Summary:  "Check the specs and the files that they name, with no platform",
			Examples: []string{"fission spec validate"},
			Flags:    readFlags(),
			Offline:  true,
			Run:      validate,
		}, {
			Names:    "apply",
			Summary:  "Create and update resources until they match the specs",
			Examples: []string{"fission spec apply --wait", "fission spec apply --delete --dry-run", "fission spec apply --watch"},
			Flags: slices.Concat(readFlags(), []cli.Flag{
				command.Switch("delete", "also delete what this deployment owns and no longer declares"),
				command.Switch("wait", "show the logs of builds, and fail if one does"),
				command.Switch("watch", "apply again whenever a file is saved"),
				command.Switch("dry-run", "show what would change, and change nothing"),
				command.Switch("allowconflicts", "adopt resources of the same names that this deployment does not own"),
				command.Switch("commitlabel", "label each resource with the Git commit"),
				validationFlag(),
			}),
			Run: apply,
		}, {
			Names:    "list",
			Summary:  "List what the deployment owns",
			Examples: []string{"fission spec list -A"},
			Flags: slices.Concat(readFlags(), resource.ListFlags(),
				[]cli.Flag{command.Text("deployid id", "list the deployment with this `UID`, in place of the directory's")}),
			Run: list,
		}, {
			Names:    "destroy",
			Summary:  "Delete the resources that the specs declare",
			Examples: []string{"fission spec destroy", "fission spec destroy --force --dry-run"},
			Flags: append(readFlags(),
				command.Switch("force f", "delete all that the deployment owns, declared or not"),
				command.Switch("dry-run", "show what would be deleted, and delete nothing")),
			Run: destroy,
		}, exportVerb()},
	}
}

func readFlags() []cli.Flag {
	return []cli.Flag{
		resource.SpecDirFlag(),
		command.Text("specignore", "the `FILE` of patterns for files to pass over (default: .specignore in the spec directory)"),
		command.Switch("force-namespace", "put everything in the current namespace, whatever the files say"),
	}
}

// validationFlag has a value, as Fission's does.
func validationFlag() cli.Flag {
	flag := command.Text("validation", "with the `VALUE` false, allow references to packages, functions and routes that the specs lack")
	flag.Action = func(_ context.Context, _ *cli.Command, value string) error {
		if value != "true" && value != "false" {
			return command.Usagef("--validation is true or false, not %q", value)
		}
		return nil
	}
	return flag
}

func load(call *command.Call) (*specdir.Dir, error) {
	return specdir.Load(specdir.Options{
		Path:           call.Flags.String("specdir"),
		IgnoreFile:     call.Flags.String("specignore"),
		Namespace:      cmp.Or(call.Namespace, resource.OfflineNamespace(call)),
		ForceNamespace: call.Flags.Bool("force-namespace"),
	})
}

// tell prints the warnings, and returns the errors.
func tell(call *command.Call, problems specdir.Problems) error {
	for _, warning := range problems.Warnings() {
		call.Warnf("%s", warning)
	}
	return problems.Err()
}

func validate(ctx context.Context, call *command.Call) error {
	dir, err := load(call)
	if err != nil {
		return err
	}
	if _, err := resolve(ctx, dir); err != nil {
		return err
	}
	dir.CheckReferences(nil)
	if err := tell(call, dir.Problems); err != nil {
		return err
	}
	fmt.Fprintf(call.Out, "Validation successful: %s in %s\n", count(len(dir.Resources), "resource", "resources"), dir.Path)
	return nil
}

func count(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, several)
}
