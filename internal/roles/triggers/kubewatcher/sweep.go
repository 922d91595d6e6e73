package kubewatcher

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/ledger"
	"example.com/fission-bundle/types"
)

// keepSwept removes the ledgers of deleted triggers: at first those that went while the role was
// away, and then each as it goes.
func (r *Role) keepSwept(ctx context.Context) {
	if r.config.Broker.Absent() {
		return
	}
	backoff := delivery.Backoff{Base: time.Second, Cap: 10 * time.Minute, Jitter: true}
	for failures := 0; ctx.Err() == nil; {
		var again <-chan time.Time
		if err := r.sweep(ctx); err == nil {
			failures = 0
		} else {
			failures++
			again = time.After(backoff.After(failures))
			r.config.Log.Debug("cannot remove the ledgers of deleted watch triggers; retrying", "error", err)
		}
		select {
		case <-r.supervisor.Removals():
		case <-r.ended:
		case <-again:
		case <-ctx.Done():
		}
	}
}

func (r *Role) sweep(ctx context.Context) error {
	served, err := r.supervisor.Triggers(ctx)
	if err != nil {
		return err
	}
	owners, err := ledger.Owners(ctx, r.config.Broker)
	for _, owner := range owners {
		if !includes(served, owner) {
			err = errors.Join(err, r.removeIfDeleted(ctx, owner))
		}
	}
	return err
}

// removeIfDeleted asks the store, since the mirror has nothing of a namespace that is not served or not readable.
func (r *Role) removeIfDeleted(ctx context.Context, owner ledger.Owner) error {
	stored, err := mirror.Stored(ctx, r.config.Client.KubernetesWatchTriggers(owner.Namespace), owner.Name)
	switch {
	case apierrors.IsBadRequest(err): // It is not served, and will not be before a restart.
		return nil
	case err != nil, stored != nil && stored.UID == owner.UID:
		return err
	}
	return ledger.Remove(ctx, r.config.Broker, owner)
}

func includes(triggers []*types.KubernetesWatchTrigger, owner ledger.Owner) bool {
	return slices.ContainsFunc(triggers, func(t *types.KubernetesWatchTrigger) bool { return t.UID == owner.UID })
}
