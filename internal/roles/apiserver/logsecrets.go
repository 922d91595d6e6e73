package apiserver

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/redact"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// readLogs returns a page without the function's secrets. A process's lines have lost them before
// they were stored, but the logger, which reads those of pods, is trusted with none.
func (s *server) readLogs(ctx context.Context, query wire.LogQuery) (wire.LogPage, error) {
	page, err := s.Logs.Read(ctx, query)
	if err != nil || !slices.ContainsFunc(page.Lines, func(line wire.LogLine) bool { return line.Container != "" }) {
		return page, err
	}
	secrets, err := s.secretsOf(ctx, page.Lines[0].Namespace, page.Lines[0].Function)
	if err != nil {
		return wire.LogPage{}, err
	}
	conceal(page.Lines, secrets)
	return page, nil
}

// conceal takes secrets out of lines. Where a value spans two pieces of a long one, the second gets the text of both.
func conceal(lines []wire.LogLine, secrets []string) {
	begun := map[[2]string]*wire.LogLine{}
	for i := range lines {
		line := &lines[i]
		line.Message = redact.Line(line.Message, secrets)
		source := [2]string{line.Instance, string(line.Stream)}
		if before := begun[source]; before != nil {
			both := before.Message + line.Message
			if concealed := redact.Line(both, secrets); concealed != both {
				before.Message, line.Message = "", concealed
			}
		}
		if begun[source] = nil; line.Partial {
			begun[source] = line
		}
	}
}

// secretsOf returns the values that a function would now get from secrets.
func (s *server) secretsOf(ctx context.Context, namespace, name string) ([]string, error) {
	fn, err := s.Client.Functions(namespace).Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	uses := configure.FunctionUses(fn)
	var env *types.Environment
	if name := fn.Spec.Environment.Name; name != "" {
		if found, err := s.Client.Environments(namespace).Get(ctx, name); err == nil {
			env, uses = found, append(uses, configure.EnvironmentUses(found)...)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	sources, err := configure.Read(ctx, s.Client, uses)
	if err != nil && !apierrors.IsForbidden(err) { // No function gets what is forbidden.
		return nil, err
	}
	return sources.Function(fn, env).Sensitive, nil
}
