// Package election chooses one of several processes by a Kubernetes Lease, and lets any process
// find the one that was chosen.
//
// client-go's package for this links every API group, and polls. This one watches, so a successor
// takes over, and is found, as soon as the leader has stepped down.
package election

import (
	"context"
	"log/slog"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Election is one process's view of a Lease.
type Election struct {
	leases kube.Collection[coordinationv1.Lease, coordinationv1.LeaseList]
	name   string
	log    *slog.Logger
	feed   *mirror.Feed

	mu     sync.Mutex
	latest sighting
	// tenure ends when the holder changes.
	tenure    context.Context
	endTenure func()
}

// sighting is a state of the Lease.
type sighting struct {
	lease *coordinationv1.Lease // Nil if there is none.
	// at is by this process's clock, since another's may differ.
	at         time.Time
	superseded chan struct{}
}

// New returns the election that the Lease of that name, in the process's own namespace, decides.
func New(cluster *kube.Cluster, name string, log *slog.Logger) *Election {
	e := &Election{leases: cluster.Leases(cluster.Namespace), name: name, log: log, latest: sighting{superseded: make(chan struct{})}}
	e.tenure, e.endTenure = context.WithCancel(context.Background())
	e.feed = mirror.NewFeed("Lease", &coordinationv1.Lease{}, e.leases.Source("", "metadata.name="+name), e.see)
	return e
}

// Run follows the Lease until ctx ends. The other methods need it to be running.
func (e *Election) Run(ctx context.Context) error {
	e.feed.Run(ctx, e.log)
	return nil
}

func (e *Election) see(_ mirror.Key, object types.Object) {
	lease, _ := object.(*coordinationv1.Lease)
	e.mu.Lock()
	defer e.mu.Unlock()
	if holderOf(lease) != holderOf(e.latest.lease) {
		e.endTenure()
		e.tenure, e.endTenure = context.WithCancel(context.Background())
	}
	close(e.latest.superseded)
	e.latest = sighting{lease, time.Now(), make(chan struct{})}
}

// Leader waits until the Lease has a holder, and returns its identity. The tenure ends when that changes.
func (e *Election) Leader(ctx context.Context) (identity string, tenure context.Context, err error) {
	for {
		e.mu.Lock()
		identity, tenure = holderOf(e.latest.lease), e.tenure
		e.mu.Unlock()
		if identity != "" {
			return identity, tenure, nil
		}
		select {
		case <-tenure.Done():
		case <-ctx.Done():
			return "", nil, ctx.Err()
		}
	}
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease == nil || lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}
