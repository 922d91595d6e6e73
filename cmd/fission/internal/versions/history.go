// Package versions is what commands share about versions and aliases: their names, a function's
// history, what changed in it, and what uses each version.
package versions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// FullName reads a version that is given as N, as vN, or by its full name.
func FullName(function, text string) (string, error) {
	for _, name := range []string{text, function + "-" + text, function + "-v" + text} {
		if types.IsVersionName(function, name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%q is not a version of function %q; write one as 3, v3 or %s", text, function, types.VersionName(function, 3))
}

// Named is the full name of the version that a flag gives.
func Named(call *command.Call, flag, function string) (string, error) {
	name, err := FullName(function, call.Flags.String(flag))
	if err != nil {
		return "", command.Usagef("--%s: %w", flag, err)
	}
	return name, nil
}

// MissingError says that a function, a version or an alias does not exist, and what does.
type MissingError struct{ error }

// History is a function with the versions that are kept of it.
type History struct {
	Function *types.Function
	// Versions has the oldest first.
	Versions []*types.FunctionVersion
}

// Read returns a function's history. The function is at least as new as its newest version.
func Read(ctx context.Context, call *command.Call, function string) (History, error) {
	// Versions hold code, so those of a whole namespace are read only if the label does not do.
	if len(validation.IsValidLabelValue(function)) == 0 {
		history, err := read(ctx, call, function, wire.FunctionLabel+"="+function)
		if err != nil {
			return history, err
		}
		if _, err := history.Find(history.Function.Status.Serving.Version); err == nil {
			return history, nil
		}
	}
	return read(ctx, call, function, "")
}

func read(ctx context.Context, call *command.Call, function, selector string) (History, error) {
	list, err := resource.Of[*types.FunctionVersion](call).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return History{}, err
	}
	fn, err := Function(ctx, call, function)
	if err != nil {
		return History{}, err
	}
	// Those of an earlier function of this name are about to be deleted.
	kept := slices.DeleteFunc(list.Items, func(v *types.FunctionVersion) bool {
		return v.Spec.FunctionName != function || v.Spec.FunctionUID != fn.UID
	})
	slices.SortFunc(kept, func(a, b *types.FunctionVersion) int { return cmp.Compare(a.Spec.Sequence, b.Spec.Sequence) })
	return History{fn, kept}, nil
}

// Function returns a function, or an error that lists those that exist.
func Function(ctx context.Context, call *command.Call, name string) (*types.Function, error) {
	fn, err := resource.Of[*types.Function](call).Get(ctx, name)
	if apierrors.IsNotFound(err) {
		if others, _ := resource.Select(ctx, call, resource.All[*types.Function]); len(others) > 0 {
			err = fmt.Errorf("%w, which has %s", err, resource.Mention(others))
		}
		return nil, MissingError{err}
	}
	return fn, err
}

// Newest returns the last version, or an error that says why there is none.
func (h History) Newest() (*types.FunctionVersion, error) {
	if len(h.Versions) == 0 {
		return nil, MissingError{fmt.Errorf("function %q has no version yet, since it has never had anything to run; see: fission fn describe -n %s --name %[1]s",
			h.Function.Name, h.Function.Namespace)}
	}
	return h.Versions[len(h.Versions)-1], nil
}

// Find returns the version with a full name.
func (h History) Find(name string) (*types.FunctionVersion, error) {
	return h.newestThat(versiontext.Short(name),
		func(v *types.FunctionVersion) bool { return v.Name == name },
		func(v *types.FunctionVersion) string { return versiontext.Short(v.Name) })
}

// WithDigest returns the newest version whose package has a digest.
func (h History) WithDigest(digest string) (*types.FunctionVersion, error) {
	return h.newestThat("with the digest "+digest,
		func(v *types.FunctionVersion) bool { return v.Spec.PackageDigest == digest },
		func(v *types.FunctionVersion) string {
			return fmt.Sprintf("%s (%s)", versiontext.Short(v.Name), cmp.Or(v.Spec.PackageDigest, "no digest"))
		})
}

func (h History) newestThat(wanted string, fits func(*types.FunctionVersion) bool, label func(*types.FunctionVersion) string) (*types.FunctionVersion, error) {
	for _, version := range slices.Backward(h.Versions) {
		if fits(version) {
			return version, nil
		}
	}
	if _, err := h.Newest(); err != nil {
		return nil, err
	}
	return nil, MissingError{fmt.Errorf("function %q has no version %s; it has %s", h.Function.Name, wanted, output.Join(h.Versions, ", ", label))}
}

// Aliases lists a function's aliases.
func Aliases(ctx context.Context, call *command.Call, function string) ([]*types.FunctionAlias, error) {
	return resource.Targeting[*types.FunctionAlias](ctx, call, function)
}

// Alias returns one of a function's aliases, or an error that lists them.
func Alias(ctx context.Context, call *command.Call, function, name string) (*types.FunctionAlias, error) {
	aliases, err := Aliases(ctx, call, function)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(aliases, func(alias *types.FunctionAlias) bool { return alias.Name == name }); i >= 0 {
		return aliases[i], nil
	}
	if _, err := Function(ctx, call, function); err != nil {
		return nil, err
	}
	has := "none; make one with 'fission alias create'"
	if len(aliases) > 0 {
		has = resource.Mention(aliases)
	}
	return nil, MissingError{fmt.Errorf("function %q has no alias %q; it has %s", function, name, has)}
}
