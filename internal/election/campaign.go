package election

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	renewInterval = 2 * time.Second
	// A leader that cannot renew stops after renewDeadline, well before leaseDuration lets another in.
	renewDeadline = 10 * time.Second
	leaseDuration = 15 * time.Second
	retryInterval = 250 * time.Millisecond

	// noteAnnotation holds what a leader that stepped down had to say to the next.
	noteAnnotation = "fission.io/handover"
	// maxNoteSize keeps within the 256 KiB that annotations may have.
	maxNoteSize = 250 << 10
)

var errDeposed = errors.New("the Lease has been taken or deleted")

// Campaign stands for election until ctx ends, and calls lead for each term that it wins. What lead
// returns is passed to the next leader's, if the Lease can be given up in an orderly way.
//
// No other live process may have the identity: a restarted one takes over from itself at once.
func (e *Election) Campaign(ctx context.Context, identity string, lead func(term context.Context, predecessor []byte) (successor []byte)) {
	select {
	case <-e.feed.Filled():
	case <-ctx.Done():
	}
	for warned := false; ; {
		vacant, err := e.awaitVacancy(ctx, identity)
		if err != nil {
			return
		}
		began := time.Now()
		held, err := e.claim(ctx, vacant, identity)
		if err == nil {
			warned = false
			e.serve(ctx, held, began, func(term context.Context) []byte { return lead(term, noteOf(vacant)) })
		} else if !warned && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && ctx.Err() == nil {
			warned = true
			e.log.Warn("cannot stand for election; retrying", "lease", e.name, "error", err)
		}
		pause(ctx, retryInterval)
	}
}

// awaitVacancy returns the Lease, or nil if there is none, once it may be claimed.
func (e *Election) awaitVacancy(ctx context.Context, identity string) (*coordinationv1.Lease, error) {
	for ctx.Err() == nil {
		e.mu.Lock()
		seen := e.latest
		e.mu.Unlock()
		left := leaseDuration - time.Since(seen.at)
		if holder := holderOf(seen.lease); holder == "" || holder == identity || left <= 0 {
			return seen.lease, nil
		}
		select {
		case <-seen.superseded:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// claim fails if the Lease has changed since it was seen.
func (e *Election) claim(ctx context.Context, seen *coordinationv1.Lease, identity string) (*coordinationv1.Lease, error) {
	// A claim that was stored must be known of, or it would not be given up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewInterval)
	defer cancel()
	now := metav1.NowMicro()
	spec := coordinationv1.LeaseSpec{
		HolderIdentity: &identity, LeaseDurationSeconds: new(int32(leaseDuration.Seconds())), AcquireTime: &now, RenewTime: &now,
	}
	if seen == nil {
		return e.leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: e.name}, Spec: spec})
	}
	lease := seen.DeepCopy()
	lease.Spec = spec
	delete(lease.Annotations, noteAnnotation)
	return e.leases.Update(ctx, lease)
}

// serve is one term. It ends with ctx, or when the Lease is lost.
func (e *Election) serve(ctx context.Context, held *coordinationv1.Lease, began time.Time, lead func(context.Context) []byte) {
	term, end := context.WithCancelCause(ctx)
	defer end(nil)
	deadline := time.AfterFunc(renewDeadline-time.Since(began), func() {
		end(errors.New("the Lease could not be renewed for " + renewDeadline.String()))
	})
	defer deadline.Stop()
	note := make(chan []byte)
	go func() {
		said := lead(term)
		end(nil)
		note <- said
	}()

	for pause(term, renewInterval) {
		attempt := time.Now()
		err := e.amend(term, held, func(lease *coordinationv1.Lease) { lease.Spec.RenewTime = new(metav1.NowMicro()) })
		if err == nil {
			deadline.Reset(renewDeadline - time.Since(attempt))
		} else if errors.Is(err, errDeposed) {
			end(err)
		}
	}
	if ctx.Err() == nil {
		e.log.Warn("no longer the leader", "lease", e.name, "cause", context.Cause(term))
	}
	e.resign(context.WithoutCancel(ctx), held, <-note)
}

func (e *Election) resign(ctx context.Context, held *coordinationv1.Lease, note []byte) {
	err := e.amend(ctx, held, func(lease *coordinationv1.Lease) {
		if lease.Spec.HolderIdentity = nil; len(note) <= maxNoteSize {
			metav1.SetMetaDataAnnotation(&lease.ObjectMeta, noteAnnotation, string(note))
		}
	})
	if err != nil && !errors.Is(err, errDeposed) {
		e.log.Warn("cannot give up the Lease; a successor must wait for it to run out", "lease", e.name, "error", err)
	}
}

// amend edits the Lease, if it is still in the term that began with held.
func (e *Election) amend(ctx context.Context, held *coordinationv1.Lease, edit func(*coordinationv1.Lease)) error {
	ctx, cancel := context.WithTimeout(ctx, 2*renewInterval)
	defer cancel()
	for {
		lease, err := e.leases.Get(ctx, e.name)
		if apierrors.IsNotFound(err) || err == nil && holderOf(lease) != holderOf(held) {
			return errDeposed
		} else if err != nil {
			return err
		}
		edit(lease)
		if _, err := e.leases.Update(ctx, lease); !apierrors.IsConflict(err) {
			return err
		}
	}
}

func noteOf(lease *coordinationv1.Lease) []byte {
	if lease == nil {
		return nil
	}
	return []byte(lease.Annotations[noteAnnotation])
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
