package resource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

const pollInterval = 100 * time.Millisecond

// WaitVerb is the wait verb of a kind.
func WaitVerb[T types.Resource](example string) command.Command {
	return command.Command{
		Names:    "wait",
		Summary:  "Wait until the " + kinds.Of[T]().Noun + " has a condition",
		Examples: []string{example},
		Flags: []cli.Flag{
			NameFlag[T](),
			command.Required("for", "the `CONDITION`, such as condition=Ready or condition=Ready=False"),
			command.Timeout("timeout"),
		},
		Run: wait[T],
	}
}

func wait[T types.Resource](ctx context.Context, call *command.Call) error {
	wanted, err := parseGoal(call.Flags.String("for"))
	if err != nil {
		return err
	}
	ctx, cancel := call.WithTimeout(ctx)
	defer cancel()
	subject := fmt.Sprintf("%s '%s'", kinds.Of[T]().Noun, call.Name())
	obstacle := errors.New("the server has not answered")
	for ctx.Err() == nil {
		switch object, err := Of[T](call).Get(ctx, call.Name()); {
		case err == nil:
			if obstacle = wanted.unmetBy(object); obstacle == nil {
				fmt.Fprintf(call.Out, "%s condition met: %s\n", subject, wanted)
				return nil
			}
		case apierrors.IsNotFound(err): // Something else may be about to create it.
			obstacle = err
		case ctx.Err() == nil:
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	return fmt.Errorf("timed out after %s waiting for %s to have %s: %w", call.Flags.Duration("timeout"), subject, wanted, obstacle)
}

// goal is a condition to wait for. Letter case does not count.
type goal struct{ condition, status string }

func (g goal) String() string { return g.condition + "=" + g.status }

func parseGoal(text string) (goal, error) {
	rest, prefixed := strings.CutPrefix(text, "condition=")
	condition, status, hasStatus := strings.Cut(rest, "=")
	if !hasStatus {
		status = "True"
	}
	if !prefixed || condition == "" || !slices.Contains([]string{"true", "false", "unknown"}, strings.ToLower(status)) {
		return goal{}, command.Usagef("--for: %q is not a condition; write one such as condition=Ready or condition=Ready=False", text)
	}
	return goal{condition, status}, nil
}

// unmetBy says how the object falls short of the goal, or returns nil.
func (g goal) unmetBy(object types.Resource) error {
	status := object.Observed()
	i := slices.IndexFunc(status.Conditions, func(c metav1.Condition) bool { return strings.EqualFold(c.Type, g.condition) })
	switch {
	case status.ObservedGeneration != 0 && status.ObservedGeneration < object.GetGeneration():
		return errors.New("its status does not describe its latest change yet")
	case i < 0:
		return fmt.Errorf("it has no condition %q", g.condition)
	case !strings.EqualFold(string(status.Conditions[i].Status), g.status):
		return fmt.Errorf("it has %s", conditionText(status.Conditions[i]))
	}
	return nil
}
