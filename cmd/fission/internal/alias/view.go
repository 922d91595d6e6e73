package alias

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

func view() resource.View[alias] {
	return resource.View[alias]{
		Columns: []output.Column[alias]{
			output.Col("FUNCTION", func(a alias) any { return a.Spec.FunctionName }),
			output.Col("VERSION", func(a alias) any { return versiontext.Short(cmp.Or(a.Spec.Version, a.Status.ResolvedVersion)) }),
			output.Col("WEIGHT", func(a alias) any { return *cmp.Or(a.Spec.Weight, new(100)) }),
			output.Col("SECONDARY", func(a alias) any { return versiontext.Short(a.Spec.SecondaryVersion) }),
			resource.ReadyColumn[alias](),
		},
		Wide: []output.Column[alias]{output.Col("DIGEST", func(a alias) any { return a.Spec.PackageDigest })},
	}
}

func list(ctx context.Context, call *command.Call) error {
	if !call.Flags.IsSet("function") {
		return view().ListAll(ctx, call)
	}
	function := call.Flags.String("function")
	aliases, err := versions.Aliases(ctx, call, function)
	if err == nil && len(aliases) == 0 && !call.Flags.Bool("all-namespaces") { // A misspelt name must not look like a function with none.
		_, err = versions.Function(ctx, call, function)
	}
	if err != nil {
		return err
	}
	return view().Print(call, aliases)
}

func get(ctx context.Context, call *command.Call) error {
	a, err := resource.Of[alias](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	if err := checkFunction(call, a); err != nil {
		return err
	}
	return resource.Show(call, a, func() error {
		callers, err := callersOf(ctx, call, a)
		if err != nil {
			return err
		}
		fields := resource.MetadataFields(a)
		fields.Add("Function", a.Spec.FunctionName)
		fields.Add("Version", versiontext.Split(a))
		fields.Add("Digest", a.Spec.PackageDigest)
		fields.Add("Used by", strings.Join(callers, ", "))
		slices.Reverse(a.Status.History)
		fields.Add("Earlier", output.Join(a.Status.History, "\n", func(left types.AliasTarget) string {
			return fmt.Sprintf("%s, until %s ago", versiontext.Short(left.Version), output.Age(left.SwitchedAt.Time))
		}))
		fields.Add("Conditions", resource.Conditions(a))
		_, err = fmt.Fprint(call.Out, fields)
		return err
	})
}
