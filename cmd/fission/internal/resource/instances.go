package resource

import (
	"context"
	"io"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// ListInstances prints the instances that belong to the object that --name names.
func ListInstances[T types.Resource](ctx context.Context, call *command.Call, filter wire.InstanceFilter) error {
	// A misspelt name must not look like an object with nothing running.
	if _, err := Of[T](call).Get(ctx, call.Name()); err != nil {
		return err
	}
	instances, err := call.Platform.Instances(ctx, filter)
	if err != nil {
		return err
	}
	if instances == nil {
		instances = []wire.Instance{} // JSON's [], not null.
	}
	return Show(call, instances, func() error { return InstanceTable(call.Out, instances, call.Flags.String("output") == "wide") })
}

// InstanceTable prints instances, one a line.
func InstanceTable(out io.Writer, instances []wire.Instance, wide bool) error {
	columns := []output.Column[wire.Instance]{
		output.Col("NAME", func(i wire.Instance) any { return i.Name }),
		output.Col("NAMESPACE", func(i wire.Instance) any { return i.Namespace }),
		output.Col("ENV", func(i wire.Instance) any { return i.Environment }),
		output.Col("FUNCTION", func(i wire.Instance) any { return i.Function }),
		output.Col("STATUS", func(i wire.Instance) any { return i.State }),
		placeColumn(instances),
		output.Col("AGE", func(i wire.Instance) any { return output.Age(i.Started) }),
	}
	if wide {
		columns = append(columns, output.Col("REVISION", func(i wire.Instance) any { return i.Revision }))
	}
	columns = append(columns, output.Col("VERSION", func(i wire.Instance) any { return versiontext.Short(i.Version) }))
	return output.Table(out, columns, instances)
}

// placeColumn shows the addresses of pods, or the ids of processes.
func placeColumn(instances []wire.Instance) output.Column[wire.Instance] {
	if slices.ContainsFunc(instances, func(i wire.Instance) bool { return i.Address != "" }) {
		return output.Col("ADDRESS", func(i wire.Instance) any { return i.Address })
	}
	return output.Col("PID", func(i wire.Instance) any {
		if i.PID == 0 {
			return ""
		}
		return i.PID
	})
}
