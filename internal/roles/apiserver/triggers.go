package apiserver

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func (s *server) triggerChecks(ctx context.Context) []wire.Check {
	return slices.Concat(
		checkTriggers[*types.TimeTrigger](ctx, s.Client, "timer"),
		checkTriggers[*types.MessageQueueTrigger](ctx, s.Client, "mqt"),
		checkTriggers[*types.KubernetesWatchTrigger](ctx, s.Client, "kubewatcher"),
	)
}

// checkTriggers says whether a role keeps up with its triggers, if it has any. One that is not ready
// is for its owner to mend, and no fault of the platform's.
func checkTriggers[T types.Resource](ctx context.Context, resources *client.Client, role string) []wire.Check {
	triggers, err := client.Of[T](resources, metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil || len(triggers.Items) == 0 { // The store has a check of its own.
		return nil
	}
	ready := 0
	for _, trigger := range triggers.Items {
		if trigger.Observed().ObservedGeneration < trigger.GetGeneration() {
			return []wire.Check{{Name: role, Detail: fmt.Sprintf("%s %q in namespace %q has not been taken up; check that a process runs with --%s",
				kinds.Of[T]().Noun, trigger.GetName(), trigger.GetNamespace(), role)}}
		}
		if meta.IsStatusConditionTrue(trigger.Observed().Conditions, types.ConditionReady) {
			ready++
		}
	}
	return []wire.Check{{Name: role, Healthy: true, Detail: fmt.Sprintf("%d of %d triggers last reported as ready", ready, len(triggers.Items))}}
}
