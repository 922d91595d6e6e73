package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Task is the serving of one generation of a trigger. Its methods do not block.
type Task[T Trigger] struct {
	// Trigger is as it was when the task began. It must not be altered.
	Trigger T
	// Predecessors is closed once the tasks of earlier generations have ended their calls.
	Predecessors <-chan struct{}

	supervisor *Supervisor[T]
	key        mirror.Key
	entry      *entry[T]
	cancel     context.CancelCauseFunc
	ended      chan struct{}

	// The supervisor's lock covers these.
	reported bool
	problem  *mirror.Problem
}

func (t *Task[T]) stop(cause error) {
	if t != nil {
		t.cancel(cause)
	}
}

// Report says why the trigger's source does not work, or with nil, that nothing from now on is missed.
func (t *Task[T]) Report(problem *mirror.Problem) {
	s := t.supervisor
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.reported || (problem == nil) != (t.problem == nil) {
		s.status.Review(t.key)
	} else if problem != nil && *problem != *t.problem {
		s.stale.Insert(t.key)
	}
	t.reported, t.problem = true, problem
}

// NewCall returns a call of the trigger's function, for the task to complete.
func (t *Task[T]) NewCall(id string) delivery.Call {
	config := &t.supervisor.config
	return delivery.Call{
		Namespace: t.key.Namespace, Function: *config.Function(t.Trigger), ID: id, Origin: config.Kind + "/" + t.key.Name, Meter: t.entry.meter,
	}
}

// Observe notes an attempt in the status. It fits [delivery.Policy].
func (t *Task[T]) Observe(id string, outcome delivery.Outcome) {
	// The store keeps whole seconds and valid UTF-8. Anything else would differ from it for ever.
	record := &types.Delivery{Time: metav1.Now().Rfc3339Copy(), ID: id, StatusCode: outcome.Status}
	s := t.supervisor
	s.mu.Lock()
	defer s.mu.Unlock()
	if outcome.Err == nil {
		t.entry.deliveries.LastDelivery = record
	} else {
		record.Message = strings.ToValidUTF8(fmt.Sprintf("%.1000s", outcome.Err), "\ufffd")
		t.entry.deliveries.LastError = record
	}
	s.stale.Insert(t.key)
}

// Fail notes an error that is not an attempt's, such as a run that was skipped. The id may be empty.
func (t *Task[T]) Fail(id string, err error) { t.Observe(id, delivery.Outcome{Err: err}) }

func (s *Supervisor[T]) assess(key mirror.Key) *mirror.Assessment[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil || e.task == nil || !e.task.reported {
		return nil
	}
	conditions := []metav1.Condition{
		mirror.Condition(types.ConditionReady, cmp.Or(e.task.problem, s.functions.Check(key.Namespace, s.config.Function(e.trigger)))),
		mirror.Condition(s.config.Condition, e.task.problem),
	}
	if s.config.Ignored != nil {
		conditions = s.config.Ignored(e.trigger).After(conditions...)
	}
	stored := kinds.Deliveries(e.trigger)
	forgetStored(&e.deliveries.LastDelivery, stored.LastDelivery)
	forgetStored(&e.deliveries.LastError, stored.LastError)
	unwritten := e.deliveries
	return &mirror.Assessment[T]{Object: e.trigger, Conditions: conditions, Amend: func(trigger T) {
		status := kinds.Deliveries(trigger)
		status.LastDelivery = cmp.Or(unwritten.LastDelivery, status.LastDelivery)
		status.LastError = cmp.Or(unwritten.LastError, status.LastError)
	}}
}

// forgetStored drops a record that has been written, or that another replica has a later one than.
func forgetStored(own **types.Delivery, stored *types.Delivery) {
	if record := *own; record != nil && stored != nil && (record.Time.Before(&stored.Time) || equality.Semantic.DeepEqual(record, stored)) {
		*own = nil
	}
}
