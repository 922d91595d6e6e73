package kubewatcher

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/google/uuid"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/ledger"
	"example.com/fission-bundle/types"
)

// A function that fails holds up the trigger's later events, so its attempts are few and close.
const (
	attempts   = 3
	firstPause = 500 * time.Millisecond
)

// deliver gives an event its id, stores it, and sees it through.
func (w *watcher) deliver(ctx context.Context, event ledger.Event) error {
	event.ID, event.Cursor = uuid.NewString(), w.cursor
	if err := w.ledger.Begin(ctx, event); err != nil {
		return w.ledgerFailed(err)
	}
	return w.deliverPending(ctx)
}

// deliverPending returns nil once the ledger's pending event, if it has one, is handled or a dead letter.
func (w *watcher) deliverPending(ctx context.Context) error {
	event := w.ledger.Pending()
	if event == nil {
		return nil
	}
	call := w.task.NewCall(event.ID)
	call.Body, call.Header = indent(event.Object), http.Header{
		"Content-Type":             {"application/json"},
		"X-Kubernetes-Event-Type":  {string(event.Type)},
		"X-Kubernetes-Object-Type": {event.Kind},
	}
	outcome, final := w.config.Courier.Deliver(ctx, call, delivery.Policy{
		Retries: attempts - 1, Backoff: delivery.Backoff{Base: firstPause, Cap: 2 * firstPause}, Observe: w.task.Observe,
	})
	if !final || outcome.Err != nil && !w.bury(ctx, async.Letter{Call: call, Outcome: outcome}) {
		return ctx.Err()
	}
	return w.ledgerFailed(w.ledger.Finish(context.WithoutCancel(ctx)))
}

// bury holds the watch up until a dead letter is stored. It returns false if ctx ends first.
func (w *watcher) bury(ctx context.Context, letter async.Letter) bool {
	defer w.task.Report(w.problem)
	for failures := 1; ; failures++ {
		err := w.config.DeadLetters.Bury(context.WithoutCancel(ctx), letter)
		if err == nil {
			return true
		}
		w.task.Report(&mirror.Problem{Reason: types.ReasonDeadLetterRefused, Message: "the watch waits until a failed event can be kept: " + err.Error()})
		if !retryBackoff().Pause(ctx, failures) {
			return false
		}
	}
}

func indent(object []byte) []byte {
	var body bytes.Buffer
	_ = json.Indent(&body, object, "", "    ") // It is JSON that the source has parsed.
	return body.Bytes()
}
