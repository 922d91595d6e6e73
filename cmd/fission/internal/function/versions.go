package function

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

type version = *types.FunctionVersion

func versionsVerb() command.Command {
	return command.Command{
		Names:    "versions",
		Summary:  "List a function's versions: which serves, what uses each, and what changed",
		Examples: []string{"fission fn versions --name hello"},
		Flags:    []cli.Flag{resource.NameFlag[*types.Function](), resource.OutputFlag()},
		Run:      listVersions,
	}
}

func listVersions(ctx context.Context, call *command.Call) error {
	history, err := versions.Read(ctx, call, call.Name())
	if err != nil {
		return err
	}
	if _, err := history.Newest(); err != nil {
		call.Warnf("%v", err)
	} else if note := lagNote(history.Function); note != "" {
		call.Warnf("%s", note)
	}
	return resource.Show(call, history.Versions, func() error {
		users, err := history.Users(ctx, call)
		if err != nil {
			return err
		}
		return output.Table(call.Out, versionColumns(history, users, call.Flags.String("output") == "wide"), history.Versions)
	})
}

func versionColumns(history versions.History, users map[string][]string, wide bool) []output.Column[version] {
	columns := []output.Column[version]{
		output.Col("VERSION", func(v version) any { return versiontext.Short(v.Name) }),
		output.Col("SERVING", func(v version) any { return v.Name == history.Function.Status.Serving.Version }),
		output.Col("AGE", func(v version) any { return output.Age(v.CreationTimestamp.Time) }),
		output.Col("USED_BY", func(v version) any { return strings.Join(users[v.Name], ",") }),
	}
	if wide {
		columns = append(columns,
			output.Col("NAME", func(v version) any { return v.Name }),
			output.Col("ENV", func(v version) any { return v.Spec.Snapshot.Environment.Name }),
			output.Col("PACKAGE", func(v version) any { return v.Spec.Snapshot.Package.PackageRef.Name }),
			output.Col("DIGEST", func(v version) any { return v.Spec.PackageDigest }),
		)
	}
	return append(columns,
		output.Col("CHANGED", func(v version) any { return changesIn(history.Versions[:slices.Index(history.Versions, v)], v) }),
		output.Col("DESCRIPTION", func(v version) any { return output.OneLine(v.Annotations[types.AnnotationDescription]) }),
	)
}

// changesIn compares a version with the one kept before it, and names any other that it runs the same as.
func changesIn(earlier []version, v version) string {
	if v.Spec.Sequence == 1 {
		return "created"
	} else if len(earlier) == 0 {
		return ""
	}
	changed := versions.Compare(&earlier[len(earlier)-1].Spec, &v.Spec)
	for _, other := range slices.Backward(earlier) {
		if !changed.Empty() && versions.Compare(&other.Spec, &v.Spec).Empty() {
			return fmt.Sprintf("%s (as in %s)", changed, versiontext.Short(other.Name))
		}
	}
	return changed.String()
}

// lagNote says that a function's stored spec is not what takes its calls. It is empty if it is.
func lagNote(fn *types.Function) string {
	if versiontext.Lag(fn) == nil {
		return ""
	}
	return fmt.Sprintf("function %q serves %s, not what is stored; see: fission fn describe -n %s --name %[1]s", fn.Name, versiontext.Serving(fn), fn.Namespace)
}
