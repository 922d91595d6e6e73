package router

import (
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/router/internal/resolver"
	"example.com/fission-bundle/router/internal/routes"
	"example.com/fission-bundle/types"
)

// triggers keeps the route table in line with the HTTP triggers, and reports on each.
type triggers struct {
	table    atomic.Pointer[routes.Table]
	resolver *resolver.Resolver
	status   *mirror.Reporter[*types.HTTPTrigger]

	mu      sync.Mutex
	entries map[mirror.Key]*entry
	// callers has the names of the triggers that refer to each function, whether or not it exists.
	callers map[mirror.Key]sets.Set[string]
}

// entry has a route, or the reason why it has none.
type entry struct {
	trigger *types.HTTPTrigger
	route   *routes.Route
	refused *mirror.Problem
}

func newTriggers(m *mirror.Mirror, functions *resolver.Resolver) *triggers {
	t := &triggers{resolver: functions, entries: map[mirror.Key]*entry{}, callers: map[mirror.Key]sets.Set[string]{}}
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
		}
		for _, function := range functionsOf(trigger) {
			if t.callers[function] == nil {
				t.callers[function] = sets.New[string]()
			}
			t.callers[function].Insert(key.Name)
		}
	}
	t.table.Store(table)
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
	spec, problem := &e.trigger.Spec, e.refused
	if problem == nil {
		problem = t.resolver.Check(key.Namespace, &spec.FunctionReference)
	}
	ignored := mirror.Ignored{
		"createingress":  spec.CreateIngress,
		"routeConfig":    spec.RouteConfig != nil,
		"invocationMode": spec.InvocationMode == "async",
	}
	return &mirror.Assessment[*types.HTTPTrigger]{
		Object: e.trigger,
		Conditions: ignored.After(
			mirror.Condition(types.ConditionReady, problem),
			mirror.Condition(types.ConditionRouteAdmitted, e.refused)),
	}
}
