package function

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

func addServing(fields *output.Fields, fn *types.Function) {
	serving, lag := cmp.Or(versiontext.Serving(fn), "nothing"), versiontext.Lag(fn)
	if lag == nil {
		fields.Add("Serving", serving)
		return
	}
	fields.Add("Serving", serving+"; the stored spec, below, is not the one serving")
	if lag.Status == metav1.ConditionFalse {
		fields.Add("Update error", output.Printable(lag.Message))
	} else {
		fields.Add("Update", output.Printable(lag.Message))
	}
}

func describeAliases(ctx context.Context, call *command.Call, fn *types.Function) (string, error) {
	aliases, err := versions.Aliases(ctx, call, fn.Name)
	return output.Join(aliases, "\n", func(a *types.FunctionAlias) string { return a.Name + ": " + versiontext.Split(a) }), err
}
