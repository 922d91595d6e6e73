package function

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/types"
)

func pruneVerb() command.Command {
	return command.Command{
		Names:    "gc-versions",
		Summary:  "Delete a function's old versions, except those in use",
		Examples: []string{"fission fn gc-versions --name hello --keep 3"},
		Flags: []cli.Flag{
			resource.NameFlag[*types.Function](),
			&cli.IntFlag{Name: "keep", Usage: "keep the newest `N`", DefaultText: "the function's --retain-versions"},
		},
		Run: pruneVersions,
	}
}

func pruneVersions(ctx context.Context, call *command.Call) error {
	keep := call.Flags.Int("keep")
	if call.Flags.IsSet("keep") && keep < 1 {
		return command.Usagef("--keep must be 1 or more, since the newest version is the one that serves")
	}
	history, err := versions.Read(ctx, call, call.Name())
	if err != nil {
		return err
	}
	users, err := history.Users(ctx, call)
	if err != nil {
		return err
	}
	if keep == 0 {
		keep = history.Function.Spec.RetainedVersions()
	}
	var unused []version
	for _, old := range history.Versions[:max(0, len(history.Versions)-keep)] {
		if using := users[old.Name]; len(using) > 0 {
			fmt.Fprintf(call.Out, "version '%s' kept for %s\n", old.Name, strings.Join(using, ", "))
		} else if old.Name != history.Function.Status.Serving.Version {
			unused = append(unused, old)
		}
	}
	if len(unused) == 0 {
		fmt.Fprintf(call.Out, "Function '%s' has no version to delete\n", call.Name())
	}
	return resource.DeleteEach(ctx, call, unused)
}
