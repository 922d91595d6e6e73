package resource

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// PlainVerbs are get, list, delete and wait, for a kind that adds nothing to them. Their examples are
// of a group, such as "fission timer", and the name of an object.
func PlainVerbs[T types.Resource](view View[T], group, name string) []command.Command {
	noun := kinds.Of[T]().Noun
	return []command.Command{{
		Names:    "get",
		Summary:  "Show a " + noun,
		Examples: []string{group + " get --name " + name + " -o yaml"},
		Flags:    []cli.Flag{NameFlag[T](), OutputFlag()},
		Run:      view.Get,
	}, {
		Names:    "list",
		Summary:  "List " + kinds.Of[T]().Nouns(),
		Examples: []string{group + " list -o wide"},
		Flags:    ListFlags(),
		Run:      view.ListAll,
	}, {
		Names:    "delete",
		Summary:  "Delete a " + noun,
		Examples: []string{group + " delete --name " + name},
		Flags:    []cli.Flag{NameFlag[T](), IgnoreNotFoundFlag()},
		Run:      DeleteNamed[T],
	}, WaitVerb[T](group + " wait --name " + name + " --for condition=Ready")}
}
