// Package supervisor runs one task for each trigger of a kind, and keeps the triggers' statuses.
package supervisor

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

// statusInterval spaces the writes of a busy trigger's status.
const statusInterval = time.Second

// The causes with which a task's context ends. Any other means that the role is stopping.
var (
	ErrChanged = errors.New("the trigger has been changed")
	ErrDeleted = errors.New("the trigger has been deleted")
)

// Trigger is a pointer to a time, message queue or watch trigger.
type Trigger interface {
	types.Resource
	comparable
}

// Config describes a kind of trigger.
type Config[T Trigger] struct {
	// Kind is what metrics, spans and dead letters call it.
	Kind   string
	Mirror *mirror.Mirror
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Condition is the type of the condition that says whether a trigger's source works.
	Condition string
	Function  func(T) *types.FunctionReference
	// Ignored, if not nil, names the fields that have no effect.
	Ignored func(T) mirror.Ignored
	// Run serves one generation of a valid trigger. When ctx ends it takes no new work, and returns
	// once its calls have ended. The CLI waits for it to call [Task.Report].
	Run func(context.Context, *Task[T])
}

// Supervisor follows the triggers of one kind.
type Supervisor[T Trigger] struct {
	config    Config[T]
	view      *mirror.View
	functions *resolver.Resolver
	status    *mirror.Reporter[T]
	meters    *delivery.Meters
	removals  chan struct{}
	running   sync.WaitGroup

	mu      sync.Mutex
	term    context.Context // Nil outside Run.
	entries map[mirror.Key]*entry[T]
	// callers has the triggers that refer to each function.
	callers map[mirror.Key]sets.Set[mirror.Key]
	// stale are the triggers whose status is written at the next interval.
	stale sets.Set[mirror.Key]
}

// entry lasts as long as a trigger's UID.
type entry[T Trigger] struct {
	trigger    T
	task       *Task[T] // Nil until the first Run.
	deliveries types.Deliveries
	meter      *delivery.Meter
}

// New returns a supervisor that follows the mirror.
func New[T Trigger](config Config[T]) *Supervisor[T] {
	s := &Supervisor[T]{
		config: config, view: config.Mirror.View(), meters: delivery.TriggerMeters(config.Metrics, config.Kind), removals: make(chan struct{}, 1),
		entries: map[mirror.Key]*entry[T]{}, callers: map[mirror.Key]sets.Set[mirror.Key]{}, stale: sets.New[mirror.Key](),
	}
	s.status = mirror.NewReporter(config.Mirror, s.assess)
	mirror.Follow(s.view, s.apply)
	s.functions = resolver.Of(s.view)
	s.functions.Observe(s.applyFamily)
	return s
}

// Run keeps the tasks running until ctx ends, and then waits for them. It may be called again.
func (s *Supervisor[T]) Run(ctx context.Context) {
	if s.view.AwaitFilled(ctx) != nil {
		return
	}
	s.setTerm(ctx)
	defer s.running.Wait()
	defer s.setTerm(nil) //nolint:staticcheck // There is none.
	s.running.Go(func() { s.status.Run(ctx) })
	for ticks := time.Tick(statusInterval); ; {
		select {
		case <-ticks:
			s.reviewStale()
		case <-ctx.Done():
			return
		}
	}
}

// Triggers returns all that are stored, valid or not, once they have been read. A namespace that the
// platform may not read, or does not serve, has none here.
func (s *Supervisor[T]) Triggers(ctx context.Context) ([]T, error) {
	if err := s.view.AwaitFilled(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]T, 0, len(s.entries))
	for _, e := range s.entries {
		all = append(all, e.trigger)
	}
	return all, nil
}

// Removals gets a value after one or more triggers have been deleted.
func (s *Supervisor[T]) Removals() <-chan struct{} { return s.removals }

func (s *Supervisor[T]) setTerm(term context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.term = term; term != nil {
		for key, e := range s.entries {
			s.start(key, e)
		}
	}
}

func (s *Supervisor[T]) apply(key mirror.Key, trigger T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var none T
	e := s.entries[key]
	if e != nil {
		if function := s.functionOf(e.trigger); s.callers[function].Delete(key).Len() == 0 {
			delete(s.callers, function)
		}
	}
	if trigger != none {
		function := s.functionOf(trigger)
		if s.callers[function] == nil {
			s.callers[function] = sets.New[mirror.Key]()
		}
		s.callers[function].Insert(key)
	}
	if e != nil && (trigger == none || trigger.GetUID() != e.trigger.GetUID()) {
		e.task.stop(ErrDeleted)
		delete(s.entries, key)
		s.meters.Close(key)
		e = nil
		select {
		case s.removals <- struct{}{}:
		default:
		}
	}
	switch {
	case trigger == none:
	case e == nil:
		s.entries[key] = &entry[T]{trigger: trigger, meter: s.meters.Open(key)}
		s.start(key, s.entries[key])
	case trigger.GetGeneration() != e.trigger.GetGeneration():
		e.trigger = trigger
		s.start(key, e)
	case trigger.Observed().ObservedGeneration < trigger.GetGeneration(): // Someone is waiting.
		e.trigger = trigger
		s.status.Review(key)
	default:
		e.trigger = trigger
		s.stale.Insert(key)
	}
}

func (s *Supervisor[T]) applyFamily(function mirror.Key, before, after *resolver.Family) {
	if before.Function != nil && after.Function != nil && before.Function != after.Function && before.Function.UID == after.Function.UID {
		return // References lead where they did.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.callers[function] {
		s.status.Review(key)
	}
}

func (s *Supervisor[T]) functionOf(trigger T) mirror.Key {
	return mirror.Key{Namespace: trigger.GetNamespace(), Name: s.config.Function(trigger).Name}
}

// start replaces a trigger's task.
func (s *Supervisor[T]) start(key mirror.Key, e *entry[T]) {
	if s.term == nil {
		return
	}
	e.task.stop(ErrChanged)
	ctx, cancel := context.WithCancelCause(s.term)
	task := &Task[T]{Trigger: e.trigger, supervisor: s, key: key, entry: e, cancel: cancel, ended: make(chan struct{})}
	earlier := make(chan struct{})
	close(earlier)
	if task.Predecessors = earlier; e.task != nil {
		task.Predecessors = e.task.ended
	}
	e.task = task
	s.running.Go(func() {
		if problem := mirror.Invalid(task.Trigger); problem != nil {
			task.Report(problem)
		} else {
			s.config.Run(ctx, task)
		}
		<-task.Predecessors
		close(task.ended)
	})
}

func (s *Supervisor[T]) reviewStale() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.stale {
		s.status.Review(key)
	}
	clear(s.stale)
}
