// Package configuration is the "fission secret" and "fission configmap" commands.
package configuration

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// SecretCommands returns the group for secrets.
func SecretCommands() command.Command {
	return group[*corev1.Secret]{
		set: func(secret *corev1.Secret, key string, value []byte) {
			put(&secret.Data, key, append([]byte{}, value...)) // Nil would keep the stored value.
		},
		unset: func(secret *corev1.Secret, key string) { delete(secret.Data, key) },
	}.commands("secret secrets", "Manage secrets, whose values are never shown", "db", "password")
}

// ConfigMapCommands returns the group for config maps.
func ConfigMapCommands() command.Command {
	return group[*corev1.ConfigMap]{
		set: func(configMap *corev1.ConfigMap, key string, value []byte) {
			if utf8.Valid(value) {
				put(&configMap.Data, key, string(value))
			} else {
				put(&configMap.BinaryData, key, value)
			}
		},
		unset: func(configMap *corev1.ConfigMap, key string) {
			delete(configMap.Data, key)
			delete(configMap.BinaryData, key)
		},
	}.commands("configmap configmaps cm", "Manage config maps", "shop", "currency")
}

func put[V any](into *map[string]V, key string, value V) {
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[key] = value
}

// group is the commands of one of the two kinds.
type group[T types.Object] struct {
	// set is for a key that the object does not have.
	set   func(object T, key string, value []byte)
	unset func(object T, key string)
}

func (g group[T]) commands(names, summary, exampleName, exampleKey string) command.Command {
	noun, name := kinds.Of[T]().Noun, resource.NameFlag[T]
	example := func(verb, flags string) string {
		return strings.TrimSpace(strings.Join([]string{"fission", strings.Fields(names)[0], verb, "--name", exampleName, flags}, " "))
	}
	return command.Command{
		Names:   names,
		Summary: summary,
		Objects: resource.Names[T],
		Verbs: []command.Command{{
			Names:   "create",
			Summary: "Create a " + noun,
			Examples: []string{
				example("create", "--from-literal "+exampleKey+"=VALUE"),
				example("create", "--from-file settings.json --from-file ca.pem=certs/root.pem --from-env-file .env"),
			},
			Flags: slices.Concat([]cli.Flag{name()}, valueFlags(), setting.Metadata[T]().Flags(), resource.SpecFlags()),
			Run:   g.create,
		}, {
			Names:    "update",
			Summary:  "Set or remove the named keys of a " + noun + ", and keep the others",
			Examples: []string{example("update", "--from-literal "+exampleKey+"=VALUE"), example("update", "--remove "+exampleKey)},
			Flags:    slices.Concat([]cli.Flag{name(), command.Switch("force f", "remove a key even if a function needs it")}, g.updateFlags(), resource.SpecFlags()),
			Run:      g.update,
		}, {
			Names:    "list",
			Summary:  "List " + noun + "s, with their keys",
			Examples: []string{"fission " + strings.Fields(names)[0] + " list -A"},
			Flags:    resource.ListFlags(),
			Run:      resource.View[T]{Columns: []output.Column[T]{output.Col("KEYS", keysOf[T])}}.ListAll,
		}, {
			Names:    "delete",
			Summary:  "Delete a " + noun,
			Examples: []string{example("delete", "")},
			Flags:    []cli.Flag{name(), command.Switch("force f", "delete it even if a function needs it"), resource.IgnoreNotFoundFlag()},
			Run:      g.delete,
		}},
	}
}

func keysOf[T types.Object](object T) any {
	return strings.Join(slices.Sorted(maps.Keys(kinds.Values(object))), ",")
}

func (g group[T]) updateFlags() []cli.Flag {
	return slices.Concat(valueFlags(), []cli.Flag{command.Repeated("remove", "remove a `KEY`")}, setting.Metadata[T]().Flags())
}

func (g group[T]) delete(ctx context.Context, call *command.Call) error {
	needs, err := needing[T](ctx, call, func(string) bool { return true })
	if err != nil {
		return err
	}
	return resource.DeleteUnused[T](ctx, call, needs)
}
