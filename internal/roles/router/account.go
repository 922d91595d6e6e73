package router

import (
	"cmp"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// The errors that have no reply from the platform, and so no reason of its.
const (
	errorStatus        = "status_5xx"
	errorBrokenReply   = "broken_reply"
	errorStreamTimeout = "stream_timeout"
	errorPanic         = "router_error"
)

// Why a request found no function.
const (
	reasonNoRoute     = "route_not_found"
	reasonWrongMethod = "method_not_allowed"
	reasonNoFunction  = "function_not_found"
	reasonNoToken     = "unauthorized"
)

// Why a call fails when the pool manager is away.
const (
	reasonNoManager    = "executor_unavailable"
	reasonInstanceLost = "instance_lost"
)

// account is what is noted of a call, for its meter and its span.
type account struct {
	// meter is nil for a call that does not count.
	meter *traffic.Meter
	// rollout is set for a call that a canary is judged by.
	rollout traffic.Entry
	// span is nil if tracing is off.
	span trace.Span
	// answered is when the head of the function's reply came, if one did. Latency ends there, so
	// that the length of a stream or a socket is no part of it.
	began, answered time.Time
	outcome         traffic.Outcome
}

// openAccount must be followed by settle. The function is nil if none was found.
func (r *Router) openAccount(c *call, fn *types.Function) {
	c.began = time.Now()
	if fn != nil {
		c.meter = r.meters.Of(fn)
	}
	if r.config.Tracer != nil {
		c.startSpan(r.config.Tracer, fn)
	}
}

// turnAway answers a request that has found no function.
func (r *Router) turnAway(c *call, status int, reason, message string) {
	r.openAccount(c, nil)
	defer c.settle()
	r.metrics.unrouted.WithLabelValues(reason).Inc()
	c.fail(status, "router", reason, message)
}

// notePlatformReply takes a refusal for want of capacity as an error, and no fault of the caller's.
func (a *account) notePlatformReply(status int, reason string) {
	a.outcome = traffic.Outcome{Status: status}
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		a.outcome.Error = reason
	}
}

// noteFunctionReply is for a reply that has begun. Once the caller has left, a function may end as it likes.
func (a *account) noteFunctionReply(result proxy.Result) {
	a.answered, a.outcome = result.Head.At, traffic.Outcome{Status: result.Head.Status}
	switch {
	case result.Head.Unheard:
		a.outcome.Status = traffic.StatusCallerLeft
	case result.Head.Status >= http.StatusInternalServerError:
		a.outcome.Error = errorStatus
	case result.Outcome == proxy.Broken:
		a.outcome.Error = errorBrokenReply
	case result.Outcome == proxy.TimedOut && !result.CallerLeft:
		a.outcome.Error = errorStreamTimeout
	}
}

// followCanaries counts calls for each rollout while it is under way.
func (r *Router) followCanaries() {
	mirror.Follow(r.view, func(key mirror.Key, canary *types.CanaryConfig) {
		r.meters.Rollouts.Follow(key.AsNamespacedName(), canary)
	})
}

// enterRollout is for a call that is about to be made. Only a route that can split its calls is looked up.
func (r *Router) enterRollout(c *call, ref *types.FunctionReference, target resolver.Target) {
	if c.route != nil && (ref.Type == types.ReferenceByWeights || ref.Alias != "") {
		c.rollout = r.meters.Rollouts.Enter(c.route.Trigger, cmp.Or(target.Version, target.Name))
	}
}

// isEvidence reports whether a call's end says anything about its function.
func (a *account) isEvidence() bool {
	if a.outcome.Error != "" {
		return a.outcome.Error != reasonNoManager && a.outcome.Error != reasonInstanceLost
	}
	return !a.answered.IsZero() && a.outcome.Status != traffic.StatusCallerLeft
}

func (a *account) settle() {
	if a.outcome.Status == 0 {
		a.notePlatformReply(http.StatusInternalServerError, errorPanic)
	}
	if a.isEvidence() {
		a.rollout.Record(a.outcome.Error != "")
	}
	if a.answered.IsZero() {
		a.answered = time.Now()
	}
	if a.meter != nil {
		a.meter.Record(a.outcome, a.answered.Sub(a.began))
	}
	if a.span != nil {
		a.endSpan()
	}
}
