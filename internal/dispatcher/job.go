package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/wire"
)

// runningAfter is how long an attempt lasts before it is shown as running. It spares quick ones a write to the disk.
const runningAfter = 250 * time.Millisecond

// job is one turn of a call in a lane's hands. It has at most one attempt that the function ends.
type job struct {
	*lane
	claim    *async.Claim
	call     *async.Call
	progress *async.Progress
	policy   policy
	// trace is that of the turn's last attempt, if it has made one.
	trace http.Header
}

// run says whether the call is finished with, and if not, how long it is to wait in its queue.
func (j *job) run(ctx context.Context) (delay time.Duration, finished bool) {
	var err error
	switch j.call, j.progress, err = j.claim.Read(ctx); {
	case errors.Is(err, async.ErrSettled):
		return 0, true
	case err != nil:
		return j.postpone(ctx, "cannot read a queued call; it stays in its queue", err)
	case j.call.Topic != "":
		return j.republish(ctx)
	}
	// While the platform fails, the call stays in hand: the function's other calls would fare no better.
	for setbacks := 1; ctx.Err() == nil; setbacks++ {
		if j.policy, err = j.policyFor(ctx, j.call); err != nil {
			return j.postpone(ctx, "cannot make a queued call; it stays in its queue", err)
		}
		if reason := j.obstacle(); reason != "" {
			return j.fail(ctx, reason)
		}
		j.progress.Reason = "" // The function may have been allowed more attempts.
		if wait := j.policy.pause(j.call, j.progress.NextAttemptAt); wait > 0 {
			return wait, false
		}
		switch outcome := j.attempt(ctx); outcome.Verdict {
		case delivery.Succeeded:
			return j.succeed(ctx, outcome)
		case delivery.Failed:
			return j.retry(ctx, outcome)
		default:
			j.noteSetback(ctx, outcome.Err)
			delivery.PlatformBackoff().Pause(ctx, setbacks)
		}
	}
	return 0, false
}

// obstacle is the reason to give the call up, if there is one.
func (j *job) obstacle() (reason string) {
	switch {
	case j.policy.missing != nil:
		j.progress.Error = j.policy.missing.Error()
		return wire.ReasonFunctionNotFound
	case j.progress.Attempts >= j.policy.attempts:
		return wire.ReasonAttemptsExhausted
	case j.policy.maxAge > 0 && time.Since(j.call.AcceptedAt) >= j.policy.maxAge:
		expiry := fmt.Sprintf("the call did not succeed within %v, the function's maxAge", j.policy.maxAge)
		if j.progress.Error != "" {
			expiry += "; before that: " + j.progress.Error
		}
		j.progress.Error = expiry
		return wire.ReasonExpired
	}
	return ""
}

func (j *job) attempt(ctx context.Context) delivery.Outcome {
	if ctx.Err() != nil {
		return delivery.Outcome{Err: context.Cause(ctx)}
	}
	noted := make(chan struct{})
	slow := time.AfterFunc(runningAfter, func() {
		defer close(noted)
		j.progress.State, j.progress.NextAttemptAt = wire.CallRunning, time.Time{}
		_ = j.config.Queue.Note(ctx, j.progress) // Only lookups miss it.
	})
	outcome := j.config.Courier.Attempt(j.request(), j.progress.Attempts)
	j.trace = outcome.Trace
	if !slow.Stop() {
		<-noted
	}
	return outcome
}

// request has the router restore a call that a router queued.
func (j *job) request() delivery.Call {
	call := j.call
	made := delivery.Call{
		Namespace: call.Namespace, Function: call.Function, ID: call.ID,
		Method: call.Method, Target: call.Target, Header: call.Header.Clone(), Body: call.Body,
		Origin: call.Origin, Due: call.AcceptedAt, Meter: j.meterOf(mirror.Key(j.function)),
	}
	if call.Origin == async.OriginRequest {
		made.Replay, made.Target, made.Origin = true, "", call.Origin+"/"+call.Function.Name
		made.Header.Set(wire.HeaderReplayTarget, call.Target)
		made.Header.Set("User-Agent", made.Header.Get("User-Agent")) // An empty one keeps net/http from sending its own.
	}
	return made
}

// noteSetback lets lookups say what a call is waiting for.
func (j *job) noteSetback(ctx context.Context, cause error) {
	text := fmt.Sprintf("%.1000s", cause)
	if j.progress.State != wire.CallRunning && (text == j.progress.Error || ctx.Err() != nil) {
		return
	}
	j.progress.State, j.progress.Error, j.progress.NextAttemptAt = wire.CallRetrying, text, time.Time{}
	_ = j.config.Queue.Note(context.WithoutCancel(ctx), j.progress) // Only lookups miss it.
}

// retry leaves the pause to the broker, so that the call takes no room in the lane meanwhile.
func (j *job) retry(ctx context.Context, outcome delivery.Outcome) (delay time.Duration, finished bool) {
	j.progress.Observe(outcome)
	if j.progress.Attempts >= j.policy.attempts {
		return j.fail(ctx, wire.ReasonAttemptsExhausted)
	}
	j.progress.State, j.progress.NextAttemptAt = wire.CallRetrying, time.Now().UTC().Add(j.policy.backoff.After(j.progress.Attempts))
	j.note(ctx)
	return j.policy.pause(j.call, j.progress.NextAttemptAt), false
}

func (j *job) succeed(ctx context.Context, outcome delivery.Outcome) (delay time.Duration, finished bool) {
	j.progress.Observe(outcome)
	if j.call.ReplyTopic != "" && outcome.Truncated {
		j.progress.Error = fmt.Sprintf("function %q succeeded, but its reply is too large for topic %q", j.call.Function.Name, j.call.ReplyTopic)
		j.progress.Attempts = max(j.progress.Attempts, j.policy.attempts) // Another would repeat its work, to the same end.
		return j.fail(ctx, wire.ReasonAttemptsExhausted)
	}
	j.progress.State, j.progress.UpdatedAt, j.progress.NextAttemptAt = wire.CallSucceeded, time.Now().UTC(), time.Time{}
	// The call stays in hand until its result has gone somewhere, since nothing else has all of the reply.
	return 0, j.persist(ctx, func(ctx context.Context) error { return j.passOnSuccess(ctx, outcome) }) && j.note(ctx)
}

func (j *job) fail(ctx context.Context, reason string) (delay time.Duration, finished bool) {
	failure := j.progress.Invocation
	failure.State, failure.Reason, failure.UpdatedAt, failure.NextAttemptAt = wire.CallFailed, reason, time.Now().UTC(), time.Time{}
	var full error
	settled := j.persist(ctx, func(ctx context.Context) error {
		err := j.config.Queue.BuryCall(ctx, *j.call, failure)
		if err == nil {
			err = j.passOn(ctx, j.policy.onFailure, failure)
		}
		// A broker that is well, and still refuses, has no room for the letters' stream.
		if apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) && j.config.Queue.Broker.Check(ctx).Healthy {
			full, err = err, nil
		}
		return err
	})
	if full == nil && settled {
		j.progress.Invocation = failure
		return 0, j.note(ctx)
	}
	// The call waits in its queue. With its attempts stored, it is not made again when it comes back.
	if reason == wire.ReasonAttemptsExhausted && j.progress.Reason == "" {
		j.progress.State, j.progress.Reason, j.progress.NextAttemptAt = wire.CallRetrying, reason, time.Time{}
		j.note(ctx)
	}
	return j.postpone(ctx, "a failed call stays in its queue until there is room for its dead letter", full)
}

func (j *job) note(ctx context.Context) bool {
	return j.persist(ctx, func(ctx context.Context) error { return j.config.Queue.Note(ctx, j.progress) })
}

// persist repeats a step until it succeeds, or the role has stopped.
func (j *job) persist(ctx context.Context, step func(context.Context) error) bool {
	err := j.config.Courier.Persist(ctx, step, func(err error) bool {
		j.warn("cannot store the result of a queued call; retrying", err)
		return true
	})
	return err == nil
}

// postpone hands back a call that cannot go on now, for longer each time.
func (j *job) postpone(ctx context.Context, warning string, err error) (delay time.Duration, finished bool) {
	if ctx.Err() != nil {
		return 0, false
	}
	j.warn(warning, err)
	_, deliveries := j.claim.Position()
	return delivery.Backoff{Base: 500 * time.Millisecond, Cap: time.Minute, Jitter: true}.After(deliveries), false
}
