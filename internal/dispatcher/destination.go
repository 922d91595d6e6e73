package dispatcher

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// maxDepth is how many functions in a row may be called as destinations. It ends cycles.
	maxDepth = 16
	// The origins of results, before the name of the function that they are of.
	originSuccess = "onsuccess/"
	originFailure = "onfailure/"
)

// envelope is what a destination gets.
type envelope struct {
	Version int `json:"version"`
	wire.Invocation
	Request *wire.Request `json:"request"`
}

func (j *job) passOnSuccess(ctx context.Context, outcome delivery.Outcome) error {
	if j.call.ReplyTopic != "" {
		reply := j.successor(originSuccess, topics.ContentHeader(outcome.Header), outcome.Body)
		reply.Topic = j.call.ReplyTopic
		return j.send(ctx, reply)
	}
	if j.policy.onSuccess == nil {
		return nil
	}
	success := j.progress.Invocation
	success.Reply = async.ReplyOf(outcome, async.MaxBody)
	return j.passOn(ctx, j.policy.onSuccess, success)
}

// passOn sends a result to its destination. A trigger's call that was redriven has none, as it had none at first.
func (j *job) passOn(ctx context.Context, destination *types.Destination, result wire.Invocation) error {
	origin := j.call.Origin
	if destination == nil || origin != async.OriginRequest && !strings.HasPrefix(origin, originSuccess) && !strings.HasPrefix(origin, originFailure) {
		return nil
	}
	body, err := seal(j.call, result)
	if err != nil {
		return err
	}
	if origin = originSuccess; result.State == wire.CallFailed {
		origin = originFailure
	}
	next := j.successor(origin, http.Header{"Content-Type": {"application/json"}}, body)
	if destination.Function != nil {
		next.Function = *destination.Function
	} else if next.Topic = destination.TopicName(); next.Topic == "" {
		return nil
	}
	return j.send(ctx, next)
}

// seal leaves out the request's body if a topic could not take the envelope with it.
func seal(call *async.Call, result wire.Invocation) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(envelope{1, result, call.Describe(async.MaxBody)})
	if body.Len() > topics.MaxMessage {
		body.Reset()
		err = encoder.Encode(envelope{1, result, call.Describe(0)})
	}
	return body.Bytes(), err
}

// successor has the same id however often this round of the call ends that way.
func (j *job) successor(origin string, header http.Header, body []byte) async.Call {
	if j.trace == nil {
		j.config.Courier.Tracer.Carry(header, j.call.Header)
	}
	maps.Copy(header, j.trace)
	id := sha256.Sum256(fmt.Append(nil, origin, j.call.Round, "/", j.call.ID))
	return async.Call{
		ID: hex.EncodeToString(id[:16]), Namespace: j.call.Namespace, Function: j.call.Function,
		Origin: origin + j.call.Function.Name, Depth: j.call.Depth + 1, Header: header, Body: body,
	}
}

// send makes a dead letter of a result that its destination refuses. Waiting for room would
// deadlock functions that are each other's destinations.
func (j *job) send(ctx context.Context, next async.Call) error {
	failure := async.NewProgress(&next).Invocation
	if next.Topic == "" && next.Depth > maxDepth {
		failure.Reason = wire.ReasonChainTooLong
		failure.Error = fmt.Sprintf("%d functions in a row were called as destinations; look for a cycle in onSuccess and onFailure", maxDepth)
	} else if refused, err := j.offer(ctx, &next); refused {
		failure.Reason, failure.Error = wire.ReasonDestinationRefused, err.Error()
	} else {
		return err
	}
	return j.config.Queue.BuryCall(ctx, next, failure)
}

// offer publishes or queues a result. An error is a refusal unless it is that the broker is away.
func (j *job) offer(ctx context.Context, next *async.Call) (refused bool, err error) {
	store := func() error {
		if next.Topic == "" {
			return j.config.Queue.Enqueue(ctx, *next)
		}
		return j.config.Topics.Publish(ctx, next.Namespace, next.Topic, topics.Message{
			ID: next.ID, Header: next.Header, Body: next.Body, Failed: strings.HasPrefix(next.Origin, originFailure),
		})
	}
	if err = store(); apierrors.IsServiceUnavailable(err) {
		if !j.config.Queue.Broker.Check(ctx).Healthy {
			return false, err
		}
		err = store() // The broker may have just come back, or may be unable to make the topic's stream.
	}
	return err != nil, err
}

// republish is the redrive of a result that its topic refused.
func (j *job) republish(ctx context.Context) (delay time.Duration, finished bool) {
	switch refused, err := j.offer(ctx, j.call); {
	case err == nil:
		j.progress.State = wire.CallSucceeded
		return 0, j.note(ctx)
	case refused:
		j.progress.Error = err.Error()
		return j.fail(ctx, wire.ReasonDestinationRefused)
	default:
		return j.postpone(ctx, "cannot publish a result; it stays in its queue", err)
	}
}
