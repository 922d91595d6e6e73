package poolmgr

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// answerTime is how long before its caller's deadline Sync gives up on a load, so that the caller learns why.
const answerTime = 500 * time.Millisecond

// Sync returns once the manager and every connected router act on a change, and each function that it
// concerns has taken its update or refused it, and says so in its status. Routers confirm in the order
// of their messages, so by then they have stopped using the instances that it retired.
func (m *Manager) Sync(ctx context.Context, change mirror.Change) error {
	if err := m.view.Await(ctx, change); err != nil {
		return fmt.Errorf("the pool manager has not seen it: %w", err)
	}
	if err := m.awaitRouters(ctx); err != nil {
		return err
	}
	if err := m.awaitUpdates(ctx, change); err != nil {
		return err
	}
	if newest := m.families.Family(mirror.Key{Namespace: change.Namespace, Name: change.Name}).Newest(); change.Kind == "Function" && newest != nil {
		// The next request may be for that version by name.
		if err := m.syncRouters(ctx, mirror.Change{Kind: "FunctionVersion", Namespace: newest.Namespace, Name: newest.Name, UID: newest.UID}); err != nil {
			return err
		}
	}
	return m.syncRouters(ctx, change)
}

func (m *Manager) awaitUpdates(ctx context.Context, change mirror.Change) error {
	var unsettled []*function
	m.event(func() { unsettled = m.concerned(change) })
	for began := time.Now(); ; {
		var why error
		m.event(func() {
			if unsettled = slices.DeleteFunc(unsettled, m.settled); len(unsettled) == 0 {
				return
			}
			why = fmt.Errorf("the pool manager has not stored the version and the status of function %q; its log says why", unsettled[0].key.Name)
			if i := slices.IndexFunc(unsettled, (*function).updating); i >= 0 {
				why = wire.StillLoading(unsettled[i].key.Name)
			}
		})
		waited := time.Since(began)
		if why == nil || waited > wire.SyncAttempt-answerTime {
			return why
		}
		select {
		case <-time.After(time.Millisecond + waited/20):
		case <-ctx.Done():
			return why
		}
	}
}

// concerned lists the functions whose revision a change may alter.
func (m *Manager) concerned(change mirror.Change) (functions []*function) {
	switch key := (mirror.Key{Namespace: change.Namespace, Name: change.Name}); change.Kind {
	case "Function":
		if fn := m.functions[key]; fn != nil {
			return []*function{fn}
		}
	case "Package":
		return m.byPackage[key].UnsortedList()
	case "Environment":
		return m.byEnvironment[key].UnsortedList()
	case "Secret", "ConfigMap":
		source := configure.Source{Secret: change.Kind == "Secret", Namespace: key.Namespace, Name: key.Name}
		functions = m.bySource[source].UnsortedList()
		for _, p := range m.poolsUsing(source) {
			functions = append(functions, m.byEnvironment[p.key].UnsortedList()...)
		}
	}
	return functions
}

// updating reports whether an update is on its way that has not failed before.
func (fn *function) updating() bool {
	return fn.trial != nil && fn.refusals[fn.trial.revision] == nil || fn.hold != nil && fn.hold.Reason == types.ReasonLoading
}

// settled reports whether a function has no update on its way, and its stored status is of its present state.
func (m *Manager) settled(fn *function) bool {
	if fn.deleted || fn.version != nil && !fn.updating() {
		return true
	}
	if fn.object == nil || fn.updating() || len(fn.unpublished) > 0 {
		return false
	}
	status := &fn.stored.Status
	stated := meta.FindStatusCondition(status.Conditions, types.ConditionUpToDate)
	actual, has := fn.upToDate()
	return status.ObservedGeneration == fn.stored.Generation && status.Revision == fn.wanted.revision &&
		status.Serving.Revision == fn.revision && (stated != nil) == has && (!has || stated.Status == actual.Status && stated.Message == actual.Message)
}

func (m *Manager) syncRouters(ctx context.Context, change mirror.Change) error {
	var serial uint64
	asked := map[*router]chan struct{}{}
	m.event(func() {
		m.serial++
		serial = m.serial
		for _, r := range m.routers {
			if r.conn != nil {
				asked[r] = make(chan struct{})
				r.syncs[serial] = asked[r]
				r.send(lease.Message{Sync: &lease.Sync{Serial: serial, Change: change}})
			}
		}
	})
	defer m.event(func() {
		for r := range asked {
			delete(r.syncs, serial)
		}
	})
	for r, confirmed := range asked {
		select {
		case <-confirmed:
		case <-ctx.Done():
			return fmt.Errorf("router %s has not applied it: %w", r.id, ctx.Err())
		}
	}
	return nil
}

// awaitRouters keeps a new leader from taking the routers that have not yet come over for absent.
func (m *Manager) awaitRouters(ctx context.Context) error {
	if err := m.awaitOffice(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	gathered := m.gathered
	m.mu.Unlock()
	select {
	case <-time.After(time.Until(gathered)):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the pool manager has only just taken over: %w", ctx.Err())
	}
}
