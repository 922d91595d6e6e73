package logs

import (
	"context"
	"io"
	"slices"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Tail prints all that a new function prints, until ctx ends. It leaves out the lines of earlier
// functions of that name, and says nothing while the platform is away.
func Tail(ctx context.Context, call *command.Call, fn *types.Function, out io.Writer) error {
	const clockMargin = time.Minute
	var request wire.LogRequest
	request.LogFilter = wire.LogFilter{Namespace: fn.Namespace, Function: fn.Name, After: fn.CreationTimestamp.Add(-clockMargin)}
	var lines joiner
	p := newPrinter()
	return follow(ctx, call, request, func(error) {}, func(page []wire.LogLine) error {
		page = slices.DeleteFunc(page, func(line wire.LogLine) bool { return line.FunctionUID != fn.UID })
		return p.print(out, lines.join(page))
	})
}
