package crd

import (
	"context"
	"crypto/rand"
	"sync/atomic"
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
	// lockShare is how long callers in one process may hand the lock from one to the next.
	lockShare = time.Second
	lockPoll  = 10 * time.Millisecond
)

// lock excludes all others on the cluster, by a Lease in the platform's namespace.
type lock struct {
	leases   kube.Collection[coordinationv1.Lease, coordinationv1.LeaseList]
	identity string

	// waiting counts the callers that want a turn.
	waiting atomic.Int32
	// turn lets one caller in this process contend at a time, and guards the fields below.
	turn chan struct{}
	// The Lease has had this version since this time. Only our own clock counts, so skew does no harm.
	version string
	since   time.Time
	held    *tenure
}

// tenure is one holding of the Lease.
type tenure struct {
	lease *coordinationv1.Lease
	began time.Time
	// claimants is nil until a caller has listed them. No other apiserver adds to them during the tenure.
	claimants claimants
}

func newLock(cluster *kube.Cluster) *lock {
	return &lock{leases: cluster.Leases(cluster.Namespace), identity: rand.Text(), turn: make(chan struct{}, 1)}
}

// hold runs work under the lock. Ending ctx ends only the wait: a write that was cut off could land
// after the lock is released.
func (l *lock) hold(ctx context.Context, work func(context.Context, *tenure) error) error {
	l.waiting.Add(1)
	select {
	case l.turn <- struct{}{}:
		l.waiting.Add(-1)
		defer func() { <-l.turn }()
	case <-ctx.Done():
		l.waiting.Add(-1)
		return ctx.Err()
	}
	if l.held != nil && time.Since(l.held.began) > lockShare {
		l.release()
	}
	if err := l.await(ctx); err != nil {
		return err
	}
	term, cancel := context.WithDeadline(context.WithoutCancel(ctx), l.held.began.Add(lockTerm))
	defer cancel()
	err := work(term, l.held)
	if err != nil || l.waiting.Load() == 0 { // After a failure, what the tenure knows may be wrong.
		l.release()
	}
	return err
}

// await returns nil once the Lease is held.
func (l *lock) await(ctx context.Context) error {
	for l.held == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.try(context.WithoutCancel(ctx)); err != nil || l.held != nil {
			return err
		}
		select {
		case <-time.After(wait.Jitter(lockPoll, 2)):
		case <-ctx.Done():
		}
	}
	return nil
}

func (l *lock) try(ctx context.Context) error {
	began := time.Now()
	term, cancel := context.WithTimeout(ctx, lockTerm)
	defer cancel()
	lease, err := l.acquire(term)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err): // Another process was quicker.
	case err != nil:
		return unavailablef("cannot lock the routes, by the Lease %s in the platform's namespace: %v", lockName, err)
	case lease != nil:
		held := &tenure{lease: lease, began: began}
		l.held = held
		time.AfterFunc(lockShare, func() { // The caller that it was kept for may have left.
			l.turn <- struct{}{}
			defer func() { <-l.turn }()
			if l.held == held {
				l.release()
			}
		})
	}
	return nil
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

func (l *lock) release() {
	ctx, cancel := context.WithTimeout(context.Background(), lockExpiry-lockTerm)
	defer cancel()
	lease := l.held.lease
	l.held, lease.Spec = nil, coordinationv1.LeaseSpec{}
	_, _ = l.leases.Update(ctx, lease) // If that fails, the Lease expires.
}
