package router

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"example.com/fission-bundle/internal/intake"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/roles/router/internal/slots"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// maxStillborn is how many instances in a row may be dead before their first request.
	maxStillborn = 4
	// managerEndLag is how long after its instances a pool manager's conversation may end.
	managerEndLag = 500 * time.Millisecond
)

// invoke takes a call to the function that a reference resolves to.
func (r *Router) invoke(c *call, namespace string, ref *types.FunctionReference) {
	target, problem := r.resolver.Resolve(namespace, ref)
	if problem != nil {
		r.turnAway(c, http.StatusNotFound, reasonNoFunction, problem.Message)
		return
	}
	fn := target.Function
	r.openAccount(c, fn)
	defer c.settle()
	if queued, err := c.asksForQueue(); err != nil {
		c.fail(http.StatusBadRequest, "router", "invalid_request", err.Error())
		return
	} else if queued {
		r.enqueue(c, fn, ref)
		return
	}
	if fn.Spec.Streaming != nil {
		intake.AllowPauses(c.r.Context())
	}
	r.enterRollout(c, ref, target)
	request := r.outbound(c, fn)
	defer request.Release()
	if err := request.Seal(); err != nil {
		report(c, fn, proxy.Result{Outcome: proxy.Abandoned})
		return
	}

	// Only a request that certainly did not reach the function goes to another instance.
	result, isProcess := proxy.Result{Outcome: proxy.Unreached}, false
	for stillborn := 0; result.Outcome == proxy.Unreached && stillborn < maxStillborn; {
		err := r.bank.Use(c.r.Context(), target.Lessor, &fn.Spec, func(instance *proxy.Backend) string {
			if instance.Reloadable() && isLoadEndpoint(c.functionPath) {
				c.fail(http.StatusNotFound, "router", reasonNoRoute, "the function's runtime keeps "+c.functionPath+" for itself; use another path")
				result = proxy.Result{Outcome: proxy.Answered}
				return ""
			}
			isProcess = instance.IsProcess()
			if result = request.Forward(instance); result.Outcome == proxy.Unreached && !instance.Proven() {
				stillborn++
			}
			return result.Fault()
		})
		if err != nil {
			r.reportNoSlot(c, fn, err)
			return
		}
	}
	// A trigger or a canary counts a crash against its function. But a process also dies with its pool manager.
	if result.Outcome == proxy.Broken && !result.Begun && isProcess && (c.isDelivery() || c.rollout != traffic.Entry{}) && r.bank.LosesTouch(managerEndLag) {
		c.fail(http.StatusServiceUnavailable, "executor", reasonInstanceLost, fmt.Sprintf("the pool manager stopped, and an instance of function %q with it", fn.Name))
		return
	}
	report(c, fn, result)
}

// isLoadEndpoint knows every spelling that Express, Flask or net/http would take for one.
func isLoadEndpoint(escaped string) bool {
	escaped, _, _ = strings.Cut(escaped, "#")
	decoded, err := url.PathUnescape(escaped)
	if err != nil {
		decoded = escaped
	}
	cleaned := path.Clean("/" + strings.ReplaceAll(strings.ToLower(decoded), `\`, "/"))
	return cleaned == "/specialize" || cleaned == "/v2/specialize"
}

func limitsOf(spec *types.FunctionSpec) proxy.Limits {
	limits := proxy.Limits{Reply: spec.Timeout(), StreamIdle: max(time.Minute, spec.Timeout())}
	if streaming := spec.Streaming; streaming != nil {
		if streaming.IdleTimeoutSeconds > 0 {
			limits.StreamIdle = time.Duration(streaming.IdleTimeoutSeconds) * time.Second
		}
		limits.SocketIdle = limits.StreamIdle
		limits.StreamTotal = time.Duration(streaming.MaxDurationSeconds) * time.Second
	}
	return limits
}

func (r *Router) reportNoSlot(c *call, fn *types.Function, err error) {
	const remedy = "try again, or raise its --concurrency or --requestsperpod"
	switch refusal, refused := errors.AsType[*slots.Refusal](err); {
	case refused:
		failure := refusal.Refuse.Error
		c.fail(refusal.Status, failure.Component, failure.Reason, failure.Message)
	case errors.Is(err, slots.ErrFull):
		c.fail(http.StatusTooManyRequests, "router", "capacity_exceeded", fmt.Sprintf(
			"%d requests are already waiting for function %q, the limit of --queue-depth; %s", r.config.QueueDepth, fn.Name, remedy))
	case errors.Is(err, slots.ErrWaitedTooLong) && !r.bank.Connected():
		c.fail(http.StatusServiceUnavailable, "executor", reasonNoManager, fmt.Sprintf(
			"function %q needs an instance, and the pool manager cannot be reached; see: fission check", fn.Name))
	case errors.Is(err, slots.ErrWaitedTooLong):
		c.fail(http.StatusTooManyRequests, "router", "capacity_exceeded", fmt.Sprintf(
			"no instance of function %q came free within %v; %s", fn.Name, fn.Spec.Timeout()+fn.Spec.LoadTimeout(), remedy))
	case errors.Is(err, slots.ErrDeleted):
		c.fail(http.StatusNotFound, "router", reasonNoFunction, fmt.Sprintf("function %q, or the version of it that was called, has been deleted", fn.Name))
	default: // Only a caller that half-closed reads this.
		c.fail(traffic.StatusCallerLeft, "router", "client_disconnect", "the caller left while the request was waiting")
	}
}

// report tells the caller of an attempt that failed.
func report(c *call, fn *types.Function, result proxy.Result) {
	if result.Begun {
		c.noteFunctionReply(result)
	}
	switch {
	case result.Outcome == proxy.Answered:
	case result.Begun:
		panic(http.ErrAbortHandler) // Cuts the connection, so that half a reply cannot pass for a whole one.
	case result.Outcome == proxy.TimedOut:
		c.fail(http.StatusGatewayTimeout, "timeout", "function_timeout", fmt.Sprintf(
			"function %q did not answer within %v; make it faster, or raise its --fntimeout; see: %s", fn.Name, fn.Spec.Timeout(), logsCommand(fn)))
	case result.Outcome == proxy.Abandoned:
		c.fail(http.StatusBadRequest, "router", "client_disconnect", fmt.Sprintf(
			"the request was cut off, or its body was malformed, or paused for %v, the function's --fntimeout", fn.Spec.Timeout()))
	case errors.Is(result.Err, proxy.ErrHugeHead):
		c.fail(http.StatusBadGateway, "function", "function_error", fmt.Sprintf("function %q failed: %v; have it send the data in the body", fn.Name, result.Err))
	case result.Outcome == proxy.Unreached:
		c.fail(http.StatusBadGateway, "function", "connection_refused", fmt.Sprintf(
			"instances of function %q keep ending before they take a request; see: %s", fn.Name, logsCommand(fn)))
	default:
		c.fail(http.StatusBadGateway, "function", "function_error", fmt.Sprintf(
			"an instance of function %q crashed or hung up before it had answered; see: %s", fn.Name, logsCommand(fn)))
	}
}

func logsCommand(fn *types.Function) string { return wire.LogsCommand(fn.Namespace, fn.Name) }
