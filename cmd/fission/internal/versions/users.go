package versions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Caller is a trigger, or a function that sends the outcomes of its queued calls to another.
type Caller struct {
	// Name is the group of commands for its kind and its own name, such as route/hello.
	Name  string
	Calls *types.FunctionReference
}

// Callers lists what calls a function through an alias or a version.
func Callers(ctx context.Context, call *command.Call, function string) ([]Caller, error) {
	type refs = []*types.FunctionReference
	var all []Caller
	err := cmp.Or(
		addCallers(ctx, call, function, &all, "route", func(t *types.HTTPTrigger) refs { return refs{&t.Spec.FunctionReference} }),
		addCallers(ctx, call, function, &all, "timer", func(t *types.TimeTrigger) refs { return refs{&t.Spec.FunctionReference} }),
		addCallers(ctx, call, function, &all, "mqtrigger", func(t *types.MessageQueueTrigger) refs { return refs{&t.Spec.FunctionReference} }),
		addCallers(ctx, call, function, &all, "watch", func(t *types.KubernetesWatchTrigger) refs { return refs{&t.Spec.FunctionReference} }),
		addCallers(ctx, call, function, &all, "function", kinds.Destinations),
	)
	return slices.DeleteFunc(all, func(c Caller) bool { return c.Calls.Name != function || c.Calls.Alias+c.Calls.Version == "" }), err
}

func addCallers[T types.Object](ctx context.Context, call *command.Call, function string, all *[]Caller, group string, calls func(T) []*types.FunctionReference) error {
	objects, err := resource.Targeting[T](ctx, call, function)
	for _, object := range objects {
		for _, ref := range calls(object) {
			*all = append(*all, Caller{group + "/" + object.GetName(), ref})
		}
	}
	return err
}

// Users names the aliases, callers and unfinished canaries that refer to each version, by its full name.
func (h History) Users(ctx context.Context, call *command.Call) (map[string][]string, error) {
	aliases, err := Aliases(ctx, call, h.Function.Name)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	add := func(version, user string) {
		if version != "" && !slices.Contains(users[version], user) {
			users[version] = append(users[version], user)
		}
	}
	for _, alias := range aliases {
		name, first := "alias/"+alias.Name, h.Primary(alias)
		if weight := alias.Spec.Weight; weight == nil {
			add(first, name)
		} else {
			add(first, fmt.Sprintf("%s(%d%%)", name, *weight))
			add(alias.Spec.SecondaryVersion, fmt.Sprintf("%s(%d%%)", name, 100-*weight))
		}
	}
	canaries, err := resource.Select(ctx, call, func(c *types.CanaryConfig) bool { return !c.Status.Ended() })
	if err != nil {
		return nil, err
	}
	for _, canary := range canaries {
		add(canary.Spec.OldFunction, "canary/"+canary.Name)
		add(canary.Spec.NewFunction, "canary/"+canary.Name)
	}
	callers, err := Callers(ctx, call, h.Function.Name)
	for _, caller := range callers {
		add(caller.Calls.Version, caller.Name)
	}
	return users, err
}

// Primary is the full name of the version that an alias names first. It is empty for a digest that none has.
func (h History) Primary(alias *types.FunctionAlias) string {
	if digest := alias.Spec.PackageDigest; digest != "" {
		if version, err := h.WithDigest(digest); err == nil {
			return version.Name
		}
	}
	return alias.Spec.Version
}
