package configuration

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

func (g group[T]) create(ctx context.Context, call *command.Call) error {
	values, err := readValues(call)
	if err != nil {
		return err
	}
	if len(values) == 0 {
		call.Warnf("%s %q has no keys; give some with --from-literal, --from-file or --from-env-file", kinds.Of[T]().Noun, call.Name())
	}
	object := kinds.Of[T]().New().(T)
	object.SetName(call.Name())
	if err := g.edit(call, object, values); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Create(ctx, changes, object)
		return err
	})
}

// update never reads a secret's values: a key that goes back without one keeps it.
func (g group[T]) update(ctx context.Context, call *command.Call) error {
	if err := resource.RequireChange(call, g.updateFlags()); err != nil {
		return err
	}
	values, err := readValues(call)
	if err != nil {
		return err
	}
	removed := setting.SplitCommas(call.Flags.StringSlice("remove"))
	for _, key := range removed {
		if _, set := values[key]; set {
			return command.Usagef("key %q is both set and removed; choose one", key)
		}
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(object T) error {
			for _, key := range removed {
				if err := g.remove(ctx, call, object, key); err != nil {
					return err
				}
			}
			return g.edit(call, object, values)
		})
		return err
	})
}

func (g group[T]) edit(call *command.Call, object T, values map[string][]byte) error {
	for key, value := range values {
		g.unset(object, key)
		g.set(object, key, value)
	}
	return setting.Metadata[T]().Apply(call, object)
}

// remove takes --force for a key that a function's variable is taken from.
func (g group[T]) remove(ctx context.Context, call *command.Call, object T, key string) error {
	source := configure.SourceOf[T](call.Namespace, call.Name())
	if _, present := kinds.Values(object)[key]; !present {
		call.Warnf("%v has no key %q to remove", source, key)
		return nil
	}
	needs, err := needing[T](ctx, call, func(used string) bool { return used == key })
	if err != nil {
		return err
	}
	users, err := resource.Select(ctx, call, needs)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		inUse := fmt.Sprintf("key %q of %v is used by %s", key, source, resource.Mention(users))
		if !call.Flags.Bool("force") {
			return fmt.Errorf("%s; update what uses it first, or pass --force", inUse)
		}
		call.Warnf("%s, which has the old value only until the platform restarts", inUse)
	}
	g.unset(object, key)
	return nil
}

// needing returns the test for a function that cannot do without the object that --name names, by
// its own spec or its environment's. A reference counts if concerned accepts its key, which may be empty.
func needing[T types.Object](ctx context.Context, call *command.Call, concerned func(key string) bool) (func(*types.Function) bool, error) {
	source := configure.SourceOf[T](call.Namespace, call.Name())
	needed := func(use configure.Use) bool { return use.Source == source && !use.Optional && concerned(use.Key) }
	environments, err := resource.Select(ctx, call, func(env *types.Environment) bool {
		return slices.ContainsFunc(configure.EnvironmentUses(env), needed)
	})
	return func(fn *types.Function) bool {
		return slices.ContainsFunc(configure.FunctionUses(fn), needed) ||
			slices.ContainsFunc(environments, func(env *types.Environment) bool { return env.Name == fn.Spec.Environment.Name })
	}, err
}
