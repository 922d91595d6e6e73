package kubewatcher

import (
	"context"
	"errors"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/internal/supervisor"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/ledger"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/source"
	"example.com/fission-bundle/types"
)

// steady is how long a watch must last for its end not to count as one more failure.
const steady = 10 * time.Second

// retryBackoff bounds how long a trigger takes to notice a new right, definition or room.
func retryBackoff() delivery.Backoff {
	return delivery.Backoff{Base: 100 * time.Millisecond, Cap: 10 * time.Second, Jitter: true}
}

// watcher serves one generation of a trigger. It takes one event at a time, which keeps them in order.
type watcher struct {
	*Role
	task *supervisor.Task[*types.KubernetesWatchTrigger]

	// ledger is nil until it has been read, and again after it has failed.
	ledger *ledger.Ledger
	// cursor is ahead of the ledger's by the changes that needed no report.
	cursor ledger.Cursor
	// kind is that of the objects being watched.
	kind string
	// problem is what was last reported.
	problem *mirror.Problem
}

func (w *watcher) run(ctx context.Context) {
	if !w.awaitPredecessors(ctx) {
		return
	}
	for failures := 1; ; failures++ {
		began := time.Now()
		err := w.watch(ctx)
		if w.problem == nil && time.Since(began) > steady {
			failures = 1
		}
		switch {
		case ctx.Err() != nil:
			return
		case expired(err):
			w.cursor.Position = ""
		case err != nil:
			w.report(err)
		}
		if !retryBackoff().Pause(ctx, failures) {
			return
		}
	}
}

// awaitPredecessors waits for the ledger to be free. Whoever changed the trigger is not kept waiting
// by a slow call: the position is in the ledger, so nothing is missed meanwhile.
func (w *watcher) awaitPredecessors(ctx context.Context) bool {
	for slow := time.After(time.Second); ; {
		select {
		case <-w.task.Predecessors:
			return true
		case <-slow:
			_, err := w.finder.Find(ctx, w.query())
			w.report(err)
		case <-ctx.Done():
			return false
		}
	}
}

func (w *watcher) query() source.Query {
	trigger := w.task.Trigger
	return source.Query{Type: trigger.Spec.Type, Namespace: trigger.Namespace, Selector: labels.Set(trigger.Spec.LabelSelector).String()}
}

// watch catches up, and then reports changes until the watch is dropped, which is no error.
func (w *watcher) watch(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	query := w.query()
	objects, err := w.finder.Find(ctx, query)
	if err != nil {
		return err
	}
	if err := w.openLedger(ctx); err != nil {
		return err
	}
	w.kind = objects.Kind().Kind
	if resource := objects.Kind().String(); w.cursor.Resource != resource || w.cursor.Selector != query.Selector {
		w.cursor = ledger.Cursor{Resource: resource, Selector: query.Selector}
	}
	missed := &difference{position: w.cursor.Position}
	if w.cursor.Position == "" {
		if missed, err = w.compare(ctx, objects); err != nil {
			return err
		}
	}
	// The watch begins before the deliveries, which may take longer than its position is on record.
	next, err := objects.Watch(ctx, missed.position)
	if err != nil {
		return err
	}
	w.report(missed.excess)
	if err := w.deliverPending(ctx); err != nil {
		return err
	}
	if err := w.catchUp(ctx, missed); err != nil {
		return err
	}
	return w.follow(ctx, next)
}

func (w *watcher) follow(ctx context.Context, next source.Feed) error {
	for {
		change, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		w.cursor.Position = change.Object.ResourceVersion
		if change.Type == watch.Bookmark {
			err = w.storeCursor(ctx)
		} else {
			err = w.apply(ctx, change)
		}
		if err != nil {
			return err
		}
	}
}

// apply reports a change, as what it is to a function that knows what the ledger does.
func (w *watcher) apply(ctx context.Context, change source.Change) error {
	object := change.Object
	event := ledger.Event{Type: watch.Modified, Kind: w.kind, Identity: object.Identity, Version: object.Version, Object: object.JSON}
	switch known, found := w.ledger.Lookup(object.Identity); {
	case change.Type == watch.Deleted && !found:
		return nil
	case change.Type == watch.Deleted:
		event.Type = watch.Deleted
	case !found && w.ledger.Len() >= w.maxObjects:
		w.cursor.Position = "" // Only a comparison can get past this one to the deletions that make room.
		return w.tooMany()
	case !found:
		event.Type = watch.Added
	case known.Version == object.Version:
		return nil
	}
	return w.deliver(ctx, event)
}

func (w *watcher) tooMany() error {
	return source.Obstaclef(types.ReasonTooManyObjects,
		"more than %d objects match, and the rest are not reported until there is room; narrow the label selector, or split it among several triggers", w.maxObjects)
}

func (w *watcher) openLedger(ctx context.Context) (err error) {
	if w.ledger != nil {
		return nil
	}
	trigger := w.task.Trigger
	if w.ledger, err = ledger.Open(ctx, w.config.Broker, ledger.Owner{Namespace: trigger.Namespace, Name: trigger.Name, UID: trigger.UID}); err == nil {
		w.cursor = w.ledger.Cursor()
	}
	return w.ledgerFailed(err)
}

func (w *watcher) storeCursor(ctx context.Context) error {
	return w.ledgerFailed(w.ledger.Move(ctx, w.cursor))
}

// ledgerFailed has the ledger read again after an error, since a write may have been stored or not.
func (w *watcher) ledgerFailed(err error) error {
	if err == nil {
		return nil
	}
	w.ledger = nil
	return source.Obstaclef(types.ReasonBrokerUnavailable, "cannot keep track of what has been reported: %v", err)
}

// report sets the trigger's condition.
func (w *watcher) report(err error) {
	w.problem = nil
	if obstacle, ok := errors.AsType[*source.Obstacle](err); ok {
		w.problem = &obstacle.Problem
	} else if err != nil {
		w.problem = &mirror.Problem{Reason: types.ReasonWatchFailed, Message: err.Error()}
	}
	w.task.Report(w.problem)
}

// expired reports whether a position is of no more use. One that is too large is from before the
// cluster was restored from a backup.
func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}
