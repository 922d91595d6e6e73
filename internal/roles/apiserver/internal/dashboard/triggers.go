package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

// triggerRow is a trigger of any kind.
type triggerRow struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is what sets it off, and Notes qualify that.
	Source string   `json:"source"`
	Notes  []string `json:"notes,omitempty"`
	State  state    `json:"state"`
	types.Deliveries

	calls types.FunctionReference
}

func (d *Dashboard) triggers(r *http.Request) (any, error) {
	rows := []triggerRow{}
	return &rows, cmp.Or(
		addTriggers(&rows, d.Client, r, routeRow), addTriggers(&rows, d.Client, r, timerRow),
		addTriggers(&rows, d.Client, r, queueRow), addTriggers(&rows, d.Client, r, watchRow),
	)
}

// addTriggers adds those of one kind that call the request's function.
func addTriggers[T types.Resource](rows *[]triggerRow, resources *client.Client, r *http.Request, describe func(T) triggerRow) error {
	list, err := client.Of[T](resources, namespaceOf(r)).List(r.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	function := httpapi.PathParam(r, "name")
	for _, trigger := range list.Items {
		if row := describe(trigger); slices.Contains(row.calls.Names(), function) {
			row.Name, row.State = trigger.GetName(), stateOf(trigger)
			row.note(row.calls.Alias != "", "through alias %s", row.calls.Alias)
			row.note(row.calls.Version != "", "to %s", versiontext.Short(row.calls.Version))
			*rows = append(*rows, row)
		}
	}
	return nil
}

func (t *triggerRow) note(applies bool, format string, args ...any) {
	if applies {
		t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
	}
}

func routeRow(route *types.HTTPTrigger) triggerRow {
	spec := &route.Spec
	row := triggerRow{
		Kind: "Route", calls: spec.FunctionReference,
		Source: strings.Join(spec.AllMethods(), ",") + " " + cmp.Or(spec.Prefix, spec.RelativeURL),
	}
	row.note(spec.Prefix != "", "and below")
	row.note(spec.Host != "", "host %s", spec.Host)
	row.note(spec.InvocationMode == "async", "queued")
	for _, name := range row.calls.Names() {
		row.note(row.calls.Type == types.ReferenceByWeights, "%s has weight %d", name, row.calls.FunctionWeights[name])
	}
	return row
}

func timerRow(timer *types.TimeTrigger) triggerRow {
	return triggerRow{Kind: "Timer", calls: timer.Spec.FunctionReference, Source: timer.Spec.Cron, Deliveries: timer.Status.Deliveries}
}

func queueRow(queue *types.MessageQueueTrigger) triggerRow {
	spec := &queue.Spec
	row := triggerRow{Kind: "Queue", calls: spec.FunctionReference, Source: spec.Topic, Deliveries: queue.Status.Deliveries}
	row.note(spec.ResponseTopic != "", "replies to %s", spec.ResponseTopic)
	row.note(spec.ErrorTopic != "", "errors to %s", spec.ErrorTopic)
	return row
}

func watchRow(watch *types.KubernetesWatchTrigger) triggerRow {
	spec := &watch.Spec
	row := triggerRow{Kind: "Watch", calls: spec.FunctionReference, Source: spec.Type, Deliveries: watch.Status.Deliveries}
	row.note(len(spec.LabelSelector) > 0, "labelled %s", labels.Set(spec.LabelSelector))
	return row
}
