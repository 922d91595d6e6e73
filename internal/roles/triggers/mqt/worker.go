package mqt

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/internal/supervisor"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// readAhead is how many messages are taken for each slot, so that none waits for the broker.
	readAhead = 3
	// steady is how long a subscription must last for its loss to be a new failure.
	steady        = 5 * time.Second
	storePatience = 5 * time.Second
)

// worker serves one generation of a trigger.
type worker struct {
	role    *Role
	task    *task
	trigger *types.MessageQueueTrigger
	lineage lineage
	open    source.Open

	// subscription is the latest, even if it has been closed. Messages outlast the one they came by.
	subscription atomic.Pointer[source.Subscription]
	hand         hand
	handlers     sync.WaitGroup
	// stopped is closed once no more messages are taken.
	stopped chan struct{}
}

func newWorker(role *Role, task *task, open source.Open) *worker {
	return &worker{role: role, task: task, trigger: task.Trigger, lineage: role.lineages.inherit(task.Trigger), open: open, stopped: make(chan struct{})}
}

func (w *worker) run(ctx context.Context) {
	last := w.consumeUntilDone(ctx)
	close(w.stopped)
	w.handlers.Wait()
	w.leave(ctx, last)
}

// consumeUntilDone returns the subscription that is open when ctx ends, if one is.
func (w *worker) consumeUntilDone(ctx context.Context) source.Subscription {
	for failures := 0; ; {
		subscription, err := w.subscribe(ctx, source.Request{})
		if err == nil {
			began := time.Now()
			if err = w.consume(ctx, subscription); ctx.Err() != nil {
				return subscription
			}
			if subscription.Close(); time.Since(began) > steady {
				failures = 0
			}
		}
		if ctx.Err() == nil {
			w.task.Report(problemOf(err))
		}
		for again := true; again; again = w.outdated(ctx) {
			if failures++; !delivery.PlatformBackoff().Pause(ctx, failures) {
				return nil
			}
		}
	}
}

// outdated reports whether the mirror lags. Another replica may have removed the consumer for good reason.
func (w *worker) outdated(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	current, err := w.role.current(ctx, w.trigger)
	return err == nil && (current == nil || current.Generation != w.trigger.Generation)
}

func problemOf(err error) *mirror.Problem {
	if refusal, ok := errors.AsType[*source.Refusal](err); ok {
		return (*mirror.Problem)(refusal)
	}
	return &mirror.Problem{Reason: types.ReasonBrokerUnavailable, Message: err.Error()}
}

func (w *worker) ordered() bool { return cap(w.lineage.slots) == 1 }

// subscribe completes a request, with the secret as it is now, and makes it.
func (w *worker) subscribe(ctx context.Context, request source.Request) (source.Subscription, error) {
	spec := &w.trigger.Spec
	request.Trigger, request.Window = w.trigger, readAhead*cap(w.lineage.slots)
	if w.ordered() {
		request.Window = 1
	}
	if !spec.FromBeginning {
		request.Since = w.lineage.since
	}
	if usesSecret(spec) {
		secret, err := w.role.config.Client.Secrets(w.trigger.Namespace).WithValues().Get(ctx, spec.Secret)
		if apierrors.IsNotFound(err) {
			return nil, &source.Refusal{Reason: types.ReasonSecretNotFound, Message: fmt.Sprintf("%v; create it with: fission secret create", err)}
		} else if err != nil {
			return nil, fmt.Errorf("cannot read secret %q: %w", spec.Secret, err)
		}
		request.Secret = secret.Data
	}
	return w.open(ctx, request)
}

// consume hands out messages until ctx ends or the subscription fails. The source bounds their number.
func (w *worker) consume(ctx context.Context, subscription source.Subscription) error {
	w.subscription.Store(&subscription)
	w.hand.keepAliveEvery(subscription.KeepAliveInterval())
	w.task.Report(nil)
	for {
		message, err := subscription.Next(ctx)
		if err != nil {
			return err
		}
		if w.hand.take(message) {
			w.handlers.Go(func() { w.handle(ctx, message) })
		}
	}
}

// leave closes the subscription, if there is one, and removes the consumer if the trigger has no more use for it.
func (w *worker) leave(ctx context.Context, subscription source.Subscription) {
	cause := context.Cause(ctx)
	if errors.Is(cause, supervisor.ErrDeleted) {
		w.role.lineages.forget(w.trigger)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*storePatience)
	defer cancel()
	if !w.abandons(ctx, cause) {
		if subscription != nil {
			subscription.Close()
		}
		return
	}
	var err error
	if subscription == nil {
		subscription, err = w.subscribe(ctx, source.Request{Leaving: true})
	}
	if err == nil {
		err = subscription.Remove(ctx)
	}
	if err != nil {
		w.role.config.Log.Warn("cannot remove a trigger's consumer from its broker; remove it by hand",
			"namespace", w.trigger.Namespace, "trigger", w.trigger.Name, "uid", w.trigger.UID, "error", err)
	}
}

// abandons reports whether the consumer is the worker's to remove. On a built-in topic, keepTidy sees to that.
func (w *worker) abandons(ctx context.Context, cause error) bool {
	if wire.BrokerOf(&w.trigger.Spec) == wire.BrokerBuiltIn || !errors.Is(cause, supervisor.ErrDeleted) && !errors.Is(cause, supervisor.ErrChanged) {
		return false
	}
	current, err := w.role.current(ctx, w.trigger)
	return err == nil && (current == nil || mirror.Invalid(current) == nil && moved(&w.trigger.Spec, &current.Spec))
}
