package poolmgr

import (
	"context"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/internal/wire"
)

// count adds a router's calls to the history, and passes on those that canaries are judged by.
func (m *Manager) count(r *router, batch *traffic.Batch) {
	isNew := m.history.Add(time.Now(), r.id, batch, func(uid k8stypes.UID) (name k8stypes.NamespacedName, exists bool) {
		if fn := m.byUID[uid]; fn != nil {
			return fn.key.AsNamespacedName(), true
		}
		return name, false
	})
	if isNew {
		m.canaries.Count(batch.Rollouts)
	}
	r.send(lease.Message{Counted: batch.Serial})
}

// Traffic is the recent calls through all routers, as far back as this manager's term of office.
func (m *Manager) Traffic(ctx context.Context, query wire.TrafficQuery) (wire.Traffic, error) {
	if err := m.awaitOffice(ctx); err != nil {
		return wire.Traffic{}, err
	}
	m.mu.Lock()
	history := m.history
	m.mu.Unlock()
	return history.Read(time.Now(), query), nil
}
