package router

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/types"
)

// ingresses is what the router needs of whatever exposes its routes outside a cluster.
type ingresses interface {
	// Run works until ctx ends, and calls review for each route that may have a new outcome.
	Run(ctx context.Context, review func(mirror.Key))
	// Follow takes each state of each route, and nil when one is gone. It does not block.
	Follow(mirror.Key, *types.HTTPTrigger)
	Wanted(*types.HTTPTrigger) bool
	Outcome(*types.HTTPTrigger) (failure *mirror.Problem, known bool)
	Ignored(*types.HTTPTriggerSpec) mirror.Ignored
}

// triggers keeps the route table in line with the HTTP triggers, and reports on each.
type triggers struct {
	table     atomic.Pointer[routes.Table]
	resolver  *resolver.Resolver
	ingresses ingresses // Nil without a cluster.
	status    *mirror.Reporter[*types.HTTPTrigger]

	mu      sync.Mutex
	entries map[mirror.Key]*entry
	// callers has the names of the triggers that refer to each function, whether or not it exists.
	callers map[mirror.Key]sets.Set[string]
	claims  claims
}

// entry has a route, or the reason why it has none.
type entry struct {
	trigger *types.HTTPTrigger
	route   *routes.Route
	refused *mirror.Problem
}

func newTriggers(m *mirror.Mirror, functions *resolver.Resolver, ingresses ingresses) *triggers {
	t := &triggers{
		resolver: functions, ingresses: ingresses,
		entries: map[mirror.Key]*entry{}, callers: map[mirror.Key]sets.Set[string]{}, claims: claims{},
	}
	t.status = mirror.NewReporter(m, t.assess)
	return t
}

func (t *triggers) apply(key mirror.Key, trigger *types.HTTPTrigger) {
	t.mu.Lock()
	defer t.mu.Unlock()
	table := t.table.Load()
	if old := t.entries[key]; old != nil {
		delete(t.entries, key)
		if old.route != nil {
			table = table.Without(old.route)
			t.claims.remove(old.trigger, t.status.Review)
		}
		for _, function := range functionsOf(old.trigger) {
			if t.callers[function].Delete(key.Name).Len() == 0 {
				delete(t.callers, function)
			}
		}
	}
	if trigger != nil {
		e := admit(trigger)
		if t.entries[key] = e; e.route != nil {
			table = table.With(e.route)
			t.claims.add(trigger, t.status.Review)
		}
		for _, function := range functionsOf(trigger) {
			if t.callers[function] == nil {
				t.callers[function] = sets.New[string]()
			}
			t.callers[function].Insert(key.Name)
		}
	}
	t.table.Store(table)
	if t.ingresses != nil {
		t.ingresses.Follow(key, trigger)
	}
	t.status.Review(key)
}

func admit(trigger *types.HTTPTrigger) *entry {
	e := &entry{trigger: trigger, refused: mirror.Invalid(trigger)}
	if e.refused == nil && len(trigger.Spec.AllMethods()) == 0 {
		e.refused = &mirror.Problem{Reason: types.ReasonInvalid, Message: "spec.methods is empty, so no request matches; add one, such as GET"}
	}
	if e.refused != nil {
		return e
	}
	if route, err := routes.Compile(trigger); err != nil {
		e.refused = &mirror.Problem{Reason: types.ReasonInvalid, Message: "spec.relativeurl: " + err.Error()}
	} else {
		e.route = route
	}
	return e
}

func functionsOf(trigger *types.HTTPTrigger) (functions []mirror.Key) {
	for _, name := range trigger.Spec.FunctionReference.Names() {
		functions = append(functions, mirror.Key{Namespace: trigger.Namespace, Name: name})
	}
	return functions
}

func (t *triggers) reviewCallersOf(function mirror.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name := range t.callers[function] {
		t.status.Review(mirror.Key{Namespace: function.Namespace, Name: name})
	}
}

func (t *triggers) assess(key mirror.Key) *mirror.Assessment[*types.HTTPTrigger] {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[key]
	if e == nil {
		return nil
	}
	problem, refused := e.refused, e.refused
	if problem == nil {
		conflict, total := t.claims.conflict(e.trigger)
		if problem = cmp.Or(conflict, t.resolver.Check(key.Namespace, &e.trigger.Spec.FunctionReference)); total {
			refused = conflict
		}
	}
	var exposure []metav1.Condition
	if t.ingresses != nil && t.ingresses.Wanted(e.trigger) {
		failure, known := t.ingresses.Outcome(e.trigger)
		if !known {
			return nil // It brings a review. Meanwhile, whoever waits for the status waits for the Ingress.
		}
		problem, exposure = cmp.Or(problem, failure), append(exposure, mirror.Condition(types.ConditionIngressReady, failure))
	}
	conditions := append([]metav1.Condition{
		mirror.Condition(types.ConditionReady, problem),
		mirror.Condition(types.ConditionRouteAdmitted, refused),
	}, exposure...)
	return &mirror.Assessment[*types.HTTPTrigger]{Object: e.trigger, Conditions: t.ignored(&e.trigger.Spec).After(conditions...)}
}

func (t *triggers) ignored(spec *types.HTTPTriggerSpec) mirror.Ignored {
	if t.ingresses != nil {
		return t.ingresses.Ignored(spec)
	}
	return mirror.Ignored{"createingress": spec.CreateIngress, "routeConfig": spec.RouteConfig != nil}
}
