package alias

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

// RollBack sends all of an alias's calls to a version, or if that is empty, to the one it led to before.
func RollBack(ctx context.Context, call *command.Call, history versions.History, name, to string) error {
	function := history.Function.Name
	if _, err := versions.Alias(ctx, call, function, name); err != nil {
		return err
	}
	var moved alias
	err := resource.Write(ctx, call, func(changes *resource.Changes) (err error) {
		moved, err = resource.Update(ctx, changes, name, func(a alias) (err error) {
			target := to
			if target == "" {
				if target, err = previous(a, history.Primary(a)); err != nil {
					return err
				}
			}
			if _, err := history.Find(target); err != nil {
				return fmt.Errorf("alias %q cannot go back: %w", name, err)
			}
			a.Spec = types.FunctionAliasSpec{FunctionName: function, Version: target}
			versions.Detach(call, a)
			return nil
		})
		return err
	})
	if err == nil {
		fmt.Fprintf(call.Out, "alias '%s' rolled back to %s\n", name, versiontext.Short(moved.Spec.Version))
	}
	return err
}

func previous(a alias, current string) (string, error) {
	// The status may not know of the latest move yet.
	for _, left := range slices.Backward(append(a.Status.History, types.AliasTarget{Version: a.Status.ResolvedVersion})) {
		if left.Version != "" && left.Version != current {
			return left.Version, nil
		}
	}
	return "", fmt.Errorf("alias %q has never been moved, so it has nothing to go back to; it leads to %s. Choose a version with --to", a.Name, versiontext.Split(a))
}
