package poolmgr

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/internal/wire"
)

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
		if fn := inst.fn; fn != nil {
			if item.Function = fn.key.Name; fn.version != nil || fn.replaces == nil && inst.revision == fn.revision {
				item.Version = m.servingVersion(fn)
			}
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
	checks = append(checks, m.rotationChecks()...)
	m.mu.Unlock()
	return append(checks, m.config.Runner.Checks(ctx)...), nil
}
