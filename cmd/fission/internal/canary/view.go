package canary

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

func view() resource.View[canary] {
	ofRollout := func(title string, cell func(*types.CanaryRollout) any) output.Column[canary] {
		return output.Col(title, func(c canary) any {
			if c.Status.Rollout == nil {
				return ""
			}
			return cell(c.Status.Rollout)
		})
	}
	return resource.View[canary]{
		Columns: []output.Column[canary]{
			output.Col("TRIGGER", func(c canary) any { return c.Spec.Trigger }),
			output.Col("OLD", func(c canary) any { return c.Spec.OldFunction }),
			output.Col("NEW", func(c canary) any { return c.Spec.NewFunction }),
			output.Col("STEP", func(c canary) any { return c.Spec.Increment() }),
			output.Col("INTERVAL", func(c canary) any { return interval(c) }),
			output.Col("THRESHOLD", func(c canary) any { return c.Spec.FailureThreshold }),
			output.Col("STATUS", func(c canary) any { return phase(c) }),
			ofRollout("WEIGHT", func(r *types.CanaryRollout) any { return r.Weight }),
			resource.ReadyColumn[canary](),
		},
		Wide: []output.Column[canary]{
			ofRollout("CALLS", func(r *types.CanaryRollout) any { return r.Calls }),
			ofRollout("FAILURES", func(r *types.CanaryRollout) any { return r.Failures }),
		},
	}
}

func get(ctx context.Context, call *command.Call) error {
	c, err := resource.Of[canary](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	return resource.Show(call, c, func() error {
		fields := resource.MetadataFields(c)
		fields.Add("Route", c.Spec.Trigger)
		fields.Add("Old", c.Spec.OldFunction)
		fields.Add("New", c.Spec.NewFunction)
		fields.Add("Plan", fmt.Sprintf("%d%% more every %s; roll back above %d%% failures", c.Spec.Increment(), interval(c), c.Spec.FailureThreshold))
		fields.Add("Status", phase(c))
		if r := c.Status.Rollout; r != nil {
			fields.Add("Alias", r.Alias)
			fields.Add("Weight", fmt.Sprintf("%d%%", r.Weight))
			if !c.Status.Ended() {
				fields.Add("This step", fmt.Sprintf("%d calls, %d failed, in %s", r.Calls, r.Failures, output.Age(r.StepBegan.Time)))
			}
		}
		fields.Add("Reason", readiness(c).Reason)
		fields.Add("Message", readiness(c).Message)
		_, err := fmt.Fprint(call.Out, fields)
		return err
	})
}

func phase(c canary) string { return cmp.Or(c.Status.Phase, types.CanaryPending) }

func interval(c canary) string { return cmp.Or(c.Spec.Duration, c.Spec.Interval().String()) }

func readiness(c canary) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(c.Status.Conditions, types.ConditionReady), &metav1.Condition{})
}
