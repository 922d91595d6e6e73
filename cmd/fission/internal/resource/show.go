package resource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/types"
)

// OutputFlag is the flag that [Show] reads.
func OutputFlag() cli.Flag {
	flag := command.Text("output o", "the `FORMAT`: json, yaml, or wide for more columns")
	flag.Action = func(_ context.Context, _ *cli.Command, format string) error {
		if !slices.Contains([]string{"", "json", "yaml", "wide"}, format) {
			return command.Usagef("--output: %q is not a format; choose json, yaml or wide", format)
		}
		return nil
	}
	return flag
}

// ListFlags are the flags of every list verb.
func ListFlags() []cli.Flag {
	return []cli.Flag{command.Switch("all-namespaces A", "list every namespace"), OutputFlag()}
}

// Show prints a value as JSON or YAML if --output asks for that, and otherwise calls forPeople.
func Show(call *command.Call, value any, forPeople func() error) error {
	switch call.Flags.String("output") {
	case "json":
		return output.JSON(call.Out, value)
	case "yaml":
		return output.YAML(call.Out, value)
	}
	return forPeople()
}

// View is how a kind looks in a table. NAME comes before its columns, and NAMESPACE after.
type View[T types.Object] struct {
	Columns []output.Column[T]
	// Wide is what -o wide adds, besides AGE and REASON.
	Wide []output.Column[T]
	// Last ends each row, so its cells can hold spaces and move no other column.
	Last []output.Column[T]
}

// Print prints a list of objects.
func (v View[T]) Print(call *command.Call, objects []T) error {
	return Show(call, objects, func() error { return v.table(call, objects) })
}

// ListAll prints every object.
func (v View[T]) ListAll(ctx context.Context, call *command.Call) error {
	objects, err := Select(ctx, call, All[T])
	if err != nil {
		return err
	}
	return v.Print(call, objects)
}

// Get prints the object that --name names.
func (v View[T]) Get(ctx context.Context, call *command.Call) error {
	object, err := Of[T](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	return Show(call, object, func() error { return v.table(call, []T{object}) })
}

func (v View[T]) table(call *command.Call, objects []T) error {
	columns := []output.Column[T]{output.Col("NAME", func(object T) any { return object.GetName() })}
	columns = append(columns, v.Columns...)
	columns = append(columns, output.Col("NAMESPACE", func(object T) any { return object.GetNamespace() }))
	if call.Flags.String("output") == "wide" {
		columns = append(columns, v.Wide...)
		columns = append(columns, output.Col("AGE", func(object T) any { return output.Age(object.GetCreationTimestamp().Time) }))
		if _, hasStatus := any(*new(T)).(types.Resource); hasStatus {
			columns = append(columns, output.Col("REASON", func(object T) any { return readiness(any(object).(types.Resource)).Reason }))
		}
	}
	return output.Table(call.Out, append(columns, v.Last...), objects)
}

// ReadyColumn shows the status of the Ready condition.
func ReadyColumn[T types.Resource]() output.Column[T] {
	return output.Col("READY", func(object T) any { return readiness(object).Status })
}

func readiness(object types.Resource) metav1.Condition {
	if ready := meta.FindStatusCondition(object.Observed().Conditions, types.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{Status: metav1.ConditionUnknown}
}

// LimitColumns show the processor time and memory of an instance. 0 stands for none.
func LimitColumns[T any](of func(T) *corev1.ResourceRequirements) []output.Column[T] {
	return []output.Column[T]{
		output.Col("MINCPU", func(object T) any { return of(object).Requests.Cpu() }),
		output.Col("MAXCPU", func(object T) any { return of(object).Limits.Cpu() }),
		output.Col("MINMEMORY", func(object T) any { return of(object).Requests.Memory() }),
		output.Col("MAXMEMORY", func(object T) any { return of(object).Limits.Memory() }),
	}
}

// MetadataFields begins the description of an object.
func MetadataFields(object types.Object) output.Fields {
	var fields output.Fields
	fields.Add("Name", object.GetName())
	fields.Add("Namespace", object.GetNamespace())
	fields.Add("Created", output.Age(object.GetCreationTimestamp().Time)+" ago")
	fields.Add("Labels", output.Pairs(object.GetLabels()))
	fields.Add("Annotations", output.Pairs(object.GetAnnotations()))
	return fields
}

// Conditions writes an object's conditions, each from a new line.
func Conditions(object types.Resource) string {
	return output.Join(object.Observed().Conditions, "\n", conditionText)
}

func conditionText(c metav1.Condition) string {
	return strings.TrimSuffix(fmt.Sprintf("%s=%s (%s): %s", c.Type, c.Status, c.Reason, strings.TrimSpace(c.Message)), ": ")
}
