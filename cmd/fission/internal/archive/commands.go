package archive

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/depot"
)

// Commands returns the group.
func Commands() command.Command {
	id := func() cli.Flag { return command.Required("id", "the archive's `SHA256`, or its URL") }
	return command.Command{
		Names:   "archive ar",
		Summary: "Manage stored archives, which all namespaces share",
		Verbs: []command.Command{{
			Names:    "upload",
			Summary:  "Store a file, and print its ID",
			Examples: []string{"fission archive upload --name shop.zip"},
			Flags:    []cli.Flag{command.Required("name", "the `FILE` to store, as it is")},
			Run:      upload,
		}, {
			Names:    "list",
			Summary:  "List archives, and what uses them",
			Examples: []string{"fission archive list"},
			Flags:    []cli.Flag{resource.OutputFlag()},
			Run:      list,
		}, {
			Names:    "download",
			Summary:  "Fetch an archive",
			Examples: []string{"fission archive download --id $ID -o shop.zip"},
			Flags:    []cli.Flag{id(), command.Text("output o", "the `FILE` to write, or - for standard output (default: the ID)")},
			Run:      withID(save),
		}, {
			Names:    "get-url",
			Summary:  "Print the URL by which --deploy, --src and packages name an archive",
			Examples: []string{"fission archive get-url --id $ID"},
			Flags:    []cli.Flag{id()},
			Run:      withID(printURL),
		}, {
			Names:    "delete",
			Summary:  "Delete an archive that no package uses",
			Examples: []string{"fission archive delete --id $ID"},
			Flags:    []cli.Flag{id(), resource.IgnoreNotFoundFlag()},
			Run:      withID(remove),
		}},
	}
}

func withID(run func(ctx context.Context, call *command.Call, id string) error) func(context.Context, *command.Call) error {
	return func(ctx context.Context, call *command.Call) error {
		given := call.Flags.String("id")
		id, isURL := depot.IDIn(given)
		if !isURL {
			id = strings.ToLower(strings.TrimPrefix(given, "sha256:"))
		}
		if !depot.IsID(id) {
			return command.Usagef("--id: %.80q is not an archive's SHA-256, which is 64 hexadecimal digits; 'fission archive list' shows them", given)
		}
		return run(ctx, call, id)
	}
}

func upload(ctx context.Context, call *command.Call) error {
	code, err := open(ctx, call.Name())
	if err != nil {
		return err
	}
	defer code.close()
	if err := StoreOf(call).upload(ctx, code); err != nil {
		return err
	}
	_, err = fmt.Fprintln(call.Out, code.sum)
	call.Hintf("Pass %s to --deploy or --src. Unless a package comes to use it, it will be pruned.", depot.Stored(code.sum).URL)
	return err
}

func list(ctx context.Context, call *command.Call) error {
	entries, err := StoreOf(call).archives.List(ctx)
	if err != nil {
		return err
	}
	return resource.Show(call, entries, func() error {
		return output.Table(call.Out, []output.Column[depot.Entry]{
			output.Col("ID", func(e depot.Entry) any { return e.ID }),
			output.Col("SIZE", func(e depot.Entry) any { return strings.ReplaceAll(depot.FormatSize(e.Size), " ", "") }),
			output.Col("AGE", func(e depot.Entry) any { return output.Age(e.Stored) }),
			output.Col("USED_BY", func(e depot.Entry) any { return strings.Join(e.UsedBy, ", ") }),
		}, entries)
	})
}

func save(ctx context.Context, call *command.Call, id string) error {
	return StoreOf(call).Save(ctx, call.Out, cmp.Or(call.Flags.String("output"), id), depot.Stored(id))
}

func printURL(ctx context.Context, call *command.Call, id string) error {
	if err := StoreOf(call).require(ctx, id); err != nil {
		return err
	}
	_, err := fmt.Fprintln(call.Out, depot.Stored(id).URL)
	return err
}

func remove(ctx context.Context, call *command.Call, id string) error {
	switch err := StoreOf(call).archives.Delete(ctx, id); {
	case apierrors.IsNotFound(err) && call.Flags.Bool("ignorenotfound"):
		return nil
	case apierrors.IsNotFound(err):
		return fmt.Errorf("archive %s is not stored", id)
	case err != nil:
		return err
	}
	_, err := fmt.Fprintf(call.Out, "archive '%s' deleted\n", id)
	return err
}
