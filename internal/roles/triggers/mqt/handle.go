package mqt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
)

// The pause after a function's failure doubles from firstRetry to slowestRetry.
const (
	firstRetry   = 500 * time.Millisecond
	slowestRetry = 30 * time.Second
)

// handle acknowledges a message once what came of it is stored. If ctx ends first, it gives it back.
func (w *worker) handle(ctx context.Context, message source.Message) {
	call := w.callFor(message)
	outcome, final := w.role.config.Courier.Deliver(ctx, call, delivery.Policy{
		Retries: w.trigger.Spec.MaxRetries, Backoff: delivery.Backoff{Base: firstRetry, Cap: slowestRetry, Jitter: true}, Slots: w.lineage.slots,
		Observe: func(id string, outcome delivery.Outcome) {
			w.task.Observe(id, outcome)
			if outcome.Verdict == delivery.Failed && outcome.Failures <= w.trigger.Spec.MaxRetries && !w.ordered() {
				w.hand.setAside(message.ID())
			}
		},
	})
	if final && w.settle(ctx, message, call, outcome) == nil {
		handled := w.hand.drop(message.ID(), true) // If word of that is lost, it comes again, and the hand knows it.
		_ = w.role.config.Courier.Persist(ctx, func(context.Context) error { return handled.Ack() }, apierrors.IsServiceUnavailable)
		return
	}
	<-w.stopped // Else it could come straight back.
	w.hand.release(message.ID())
}

func (w *worker) callFor(message source.Message) delivery.Call {
	spec := &w.trigger.Spec
	header := forwardable(message.Header())
	if header.Get("Content-Type") == "" && spec.ContentType != "" {
		header.Set("Content-Type", spec.ContentType)
	}
	header.Set(wire.HeaderTopic, spec.Topic)
	header.Set(wire.HeaderResponseTopic, spec.ResponseTopic)
	header.Set(wire.HeaderErrorTopic, spec.ErrorTopic)
	call := w.task.NewCall(string(w.trigger.UID) + "-" + message.ID())
	call.Header, call.Body, call.Due = header, message.Body(), message.Published()
	return call
}

// forwardable copies a message's headers, less those that would steer the connection or the platform.
func forwardable(from http.Header) http.Header {
	header := make(http.Header, len(from)+4)
	for name, values := range from {
		switch name {
		case "Host", "Connection", "Upgrade", "Expect", "Content-Length", "Transfer-Encoding", "Te", "Trailer", "Keep-Alive":
		case wire.HeaderSubject, wire.HeaderFailedTopic, wire.HeaderFailedDelivery, wire.HeaderFailedReason:
			header[name] = values
		default:
			if !wire.Reserved(name) {
				header[name] = values
			}
		}
	}
	return header
}

// settle stores the reply, or else the failed message. It fails only if ctx ends first.
func (w *worker) settle(ctx context.Context, message source.Message, call delivery.Call, outcome delivery.Outcome) error {
	if outcome.Verdict == delivery.Succeeded {
		err := w.respond(ctx, call.ID, outcome)
		if !errors.Is(err, source.ErrTooLarge) {
			return err
		}
		// Another call would repeat the function's work, most likely to the same end.
		outcome.Verdict, outcome.Failures = delivery.Failed, outcome.Failures+1
		outcome.Err = fmt.Errorf("function %q succeeded, but its reply does not fit topic %q: %w", call.Function.Name, w.trigger.Spec.ResponseTopic, err)
		w.task.Observe(call.ID, outcome)
	}
	if topic := w.trigger.Spec.ErrorTopic; topic != "" {
		err := w.publish(ctx, topic, call.ID, "error", w.failedHeader(message, call, outcome), call.Body)
		if !errors.Is(err, source.ErrTooLarge) {
			return err
		}
		w.task.Fail(call.ID, fmt.Errorf("a failed message goes to the dead letters, since it does not fit topic %q: %w", topic, err))
	}
	return w.bury(ctx, call, outcome)
}

func (w *worker) respond(ctx context.Context, id string, outcome delivery.Outcome) error {
	switch {
	case w.trigger.Spec.ResponseTopic == "":
		return nil
	case outcome.Truncated:
		return tooLarge{fmt.Errorf("it is larger than %s", depot.FormatSize(delivery.MaxReply))}
	}
	header := topics.ContentHeader(outcome.Header)
	maps.Copy(header, outcome.Trace)
	return w.publish(ctx, w.trigger.Spec.ResponseTopic, id, "reply", header, outcome.Body)
}

// failedHeader is the message's own, with its content type as the function got it, and why it failed.
func (w *worker) failedHeader(message source.Message, call delivery.Call, outcome delivery.Outcome) http.Header {
	header := forwardable(message.Header())
	maps.Copy(header, topics.ContentHeader(call.Header))
	maps.Copy(header, outcome.Trace)
	header.Set(wire.HeaderFailedTopic, w.trigger.Spec.Topic)
	header.Set(wire.HeaderFailedDelivery, call.ID)
	header.Set(wire.HeaderFailedReason, strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.500s", outcome.Err)))
	return header
}

// publish gives a message an id that is the same if its cause is delivered again.
func (w *worker) publish(ctx context.Context, topic, deliveryID, purpose string, header http.Header, body []byte) error {
	return w.persist(ctx, deliveryID, fmt.Sprintf("publish to topic %q", topic), func(ctx context.Context) error {
		return (*w.subscription.Load()).Publish(ctx, topic, deliveryID+"-"+purpose, header, body)
	})
}

func (w *worker) bury(ctx context.Context, call delivery.Call, outcome delivery.Outcome) error {
	letter := async.Letter{Call: call, Outcome: outcome}
	if wire.BrokerOf(&w.trigger.Spec) == wire.BrokerBuiltIn {
		letter.ReplyTopic = w.trigger.Spec.ResponseTopic
	}
	return w.persist(ctx, call.ID, "store a dead letter", func(ctx context.Context) error { return w.role.config.DeadLetters.Bury(ctx, letter) })
}

// persist repeats a step until it succeeds, or never can.
func (w *worker) persist(ctx context.Context, deliveryID, what string, step func(context.Context) error) error {
	return w.role.config.Courier.Persist(ctx, step, func(err error) bool {
		if errors.Is(err, source.ErrTooLarge) {
			return false
		}
		w.task.Fail(deliveryID, fmt.Errorf("a message is held, since the trigger cannot %s: %w", what, err))
		return true
	})
}
