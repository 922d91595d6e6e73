package crd

import (
	"context"
	"crypto/rand"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/fission-bundle/internal/kube"
)

const (
	lockName = "fission-routes"
	// lockTerm is how long a holder may work. lockExpiry, after which others take it for dead, leaves
	// time for its last write to land.
	lockTerm   = 8 * time.Second
	lockExpiry = 10 * time.Second
	lockPoll   = 10 * time.Millisecond
)

// lock excludes all others on the cluster, by a Lease in the platform's namespace.
type lock struct {
	leases   kube.Collection[coordinationv1.Lease, coordinationv1.LeaseList]
	identity string

	// turn lets one caller in this process contend at a time, and guards the fields below.
	turn chan struct{}
	// The Lease has had this version since this time. Only our own clock counts, so skew does no harm.
	version string
	since   time.Time
}

func newLock(cluster *kube.Cluster) *lock {
	return &lock{leases: cluster.Leases(cluster.Namespace), identity: rand.Text(), turn: make(chan struct{}, 1)}
}

// hold runs work under the lock. Ending ctx ends only the wait: a write that was cut off could land
// after the lock is released.
func (l *lock) hold(ctx context.Context, work func(context.Context) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for ctx.Err() == nil {
		if held, err := l.try(context.WithoutCancel(ctx), work); held || err != nil {
			return err
		}
		select {
		case <-time.After(wait.Jitter(lockPoll, 2)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *lock) try(ctx context.Context, work func(context.Context) error) (held bool, err error) {
	term, cancel := context.WithTimeout(ctx, lockTerm)
	defer cancel()
	lease, err := l.acquire(term)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err): // Another process was quicker.
		return false, nil
	case err != nil:
		return false, unavailablef("cannot lock the routes, by the Lease %s in the platform's namespace: %v", lockName, err)
	case lease == nil:
		return false, nil
	}
	defer l.release(ctx, lease)
	return true, work(term)
}

// acquire returns nil while another process has the Lease.
func (l *lock) acquire(ctx context.Context) (*coordinationv1.Lease, error) {
	ours := coordinationv1.LeaseSpec{
		HolderIdentity: &l.identity, AcquireTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(lockExpiry / time.Second)),
	}
	lease, err := l.leases.Get(ctx, lockName)
	if apierrors.IsNotFound(err) {
		metadata := metav1.ObjectMeta{Name: lockName, Labels: map[string]string{kube.ManagedByLabel: kube.ManagedBy}}
		return l.leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metadata, Spec: ours})
	} else if err != nil {
		return nil, err
	}
	if lease.ResourceVersion != l.version {
		l.version, l.since = lease.ResourceVersion, time.Now()
	}
	if lease.Spec.HolderIdentity != nil && time.Since(l.since) < lockExpiry {
		return nil, nil
	}
	lease.Spec = ours
	return l.leases.Update(ctx, lease)
}

func (l *lock) release(ctx context.Context, lease *coordinationv1.Lease) {
	ctx, cancel := context.WithTimeout(ctx, lockExpiry-lockTerm)
	defer cancel()
	lease.Spec = coordinationv1.LeaseSpec{}
	_, _ = l.leases.Update(ctx, lease) // If that fails, the Lease expires.
}
