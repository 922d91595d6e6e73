package router

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// asksForQueue lets no caller make a route's calls synchronous.
func (c *call) asksForQueue() (bool, error) {
	queued := c.route != nil && c.route.Trigger.Spec.InvocationMode == "async"
	for _, mode := range c.r.Header[wire.HeaderInvokeMode] {
		if strings.EqualFold(mode, "async") {
			queued = true
		} else if mode != "" && !strings.EqualFold(mode, "sync") {
			return false, fmt.Errorf("%s is %.40q; it must be async or sync", wire.HeaderInvokeMode, mode)
		}
	}
	return queued, nil
}

// enqueue stores the request as the function would have got it now, and answers 202.
func (r *Router) enqueue(c *call, fn *types.Function, ref *types.FunctionReference) {
	callee := types.FunctionReference{Name: fn.Name, Alias: ref.Alias, Version: ref.Version} // An alias is followed at each attempt.
	queued := async.Call{
		ID: async.NewID(), Namespace: fn.Namespace, Function: callee, Generation: fn.Generation,
		Origin: async.OriginRequest, Method: c.r.Method, Target: c.functionPath + c.query, Header: r.outbound(c, fn).Header(),
	}
	maps.DeleteFunc(queued.Header, func(name string, _ []string) bool { return !outlastsQueue(name) })
	if queued.Size() > async.MaxHead {
		c.fail(http.StatusRequestHeaderFieldsTooLarge, "router", "request_too_large", fmt.Sprintf(
			"the URL and headers of an asynchronous call may take %d KiB, a fixed limit; send less, or call synchronously", async.MaxHead>>10))
		return
	}
	var read bool
	if queued.Body, read = c.readQueuedBody(); !read {
		return
	}
	switch err := r.config.Calls.Enqueue(context.WithoutCancel(c.r.Context()), queued); {
	case err == nil:
		c.meter, c.outcome.Status = nil, http.StatusAccepted // It counts when it runs.
		c.w.Header().Set(wire.HeaderInvocationID, queued.ID)
		_ = httpapi.WriteJSON(c.w, http.StatusAccepted, wire.Accepted{ID: queued.ID}) // Strings always encode.
	case apierrors.IsTooManyRequests(err):
		c.fail(http.StatusTooManyRequests, "router", "queue_full", err.Error())
	case apierrors.IsBadRequest(err):
		c.fail(http.StatusBadRequest, "router", "invalid_request", err.Error())
	default:
		c.fail(http.StatusServiceUnavailable, "router", "queue_unavailable", "the call could not be queued: "+err.Error())
	}
}

// readQueuedBody answers the call itself if it returns false.
func (c *call) readQueuedBody() (body []byte, read bool) {
	var err error
	if c.r.ContentLength != 0 && c.r.ContentLength <= async.MaxBody {
		body, err = io.ReadAll(io.LimitReader(c.r.Body, async.MaxBody+1))
	}
	switch {
	case c.r.ContentLength > async.MaxBody || len(body) > async.MaxBody:
		c.fail(http.StatusRequestEntityTooLarge, "router", "request_too_large", fmt.Sprintf(
			"the body of an asynchronous call may take %d KiB, a fixed limit; send a reference to the data, or call synchronously", async.MaxBody>>10))
	case err != nil:
		c.fail(http.StatusBadRequest, "router", "client_disconnect", "the request's body did not arrive: "+err.Error())
	default:
		return body, true
	}
	return nil, false
}

// outlastsQueue reports whether a header still holds when a queued call is made. Its reply is stored
// and passed on, so how the caller would have had it compressed does not.
func outlastsQueue(name string) bool {
	switch name {
	case "Accept-Encoding", "Connection", "Upgrade", wire.HeaderInvokeMode, wire.HeaderReplayTarget, wire.HeaderCallerAuthorization:
		return false
	}
	return !strings.HasPrefix(name, "X-Fission-Function-")
}

// restoreTarget gives a replayed call the path and query that it was accepted with.
func (c *call) restoreTarget() {
	target := cmp.Or(c.r.Header.Get(wire.HeaderReplayTarget), "/")
	c.functionPath, _, _ = strings.Cut(target, "?")
	c.query = target[len(c.functionPath):]
}
