package poolmgr

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
)

// Sync returns once the manager and every connected router act on a change. Routers confirm in the
// order of their messages, so by then they have stopped using the instances that it retired.
func (m *Manager) Sync(ctx context.Context, change mirror.Change) error {
	if err := m.view.Await(ctx, change); err != nil {
		return fmt.Errorf("the pool manager has not seen it: %w", err)
	}
	if err := m.awaitRouters(ctx); err != nil {
		return err
	}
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

// Instances lists the instances that have started and have not been told to stop, oldest first.
func (m *Manager) Instances(ctx context.Context, filter wire.InstanceFilter) ([]wire.Instance, error) {
	if err := m.awaitOffice(ctx); err != nil {
		return nil, err
	}
	states := map[state]wire.InstanceState{
		warm: wire.InstanceWarm, loading: wire.InstanceLoading, ready: wire.InstanceReady, draining: wire.InstanceDraining,
	}
	passes := func(wanted, value string) bool { return wanted == "" || wanted == value }
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []wire.Instance{}
	for inst := range m.instances {
		item := wire.Instance{
			Name: inst.Name(), Namespace: inst.pool.key.Namespace, Environment: inst.pool.key.Name,
			Revision: inst.revision, State: states[inst.state], PID: inst.PID(), Started: inst.started,
		}
		if at := inst.Endpoint(); at.Network == "tcp" {
			item.Address = at.Address
		}
		if inst.fn != nil {
			item.Function = inst.fn.key.Name
		}
		if inst.state != stopping && passes(filter.Namespace, item.Namespace) &&
			passes(filter.Environment, item.Environment) && passes(filter.Function, item.Function) {
			list = append(list, item)
		}
	}
	slices.SortFunc(list, func(a, b wire.Instance) int { return a.Started.Compare(b.Started) })
	return list, nil
}

// Checks reports on the manager, the routers and the runner.
func (m *Manager) Checks(ctx context.Context) ([]wire.Check, error) {
	if err := m.awaitRouters(ctx); err != nil {
		return nil, err
	}
	m.mu.Lock()
	connected := m.connectedRouters()
	checks := []wire.Check{
		{Name: "poolmgr", Healthy: m.running(), Detail: fmt.Sprintf("%d of at most %d instances", len(m.instances)+m.starting, m.config.MaxInstances)},
		{Name: "router", Healthy: connected > 0, Detail: fmt.Sprintf("%d connected to the pool manager", connected)},
	}
	m.mu.Unlock()
	return append(checks, m.config.Runner.Checks(ctx)...), nil
}
