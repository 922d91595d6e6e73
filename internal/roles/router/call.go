package router

import (
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// call is one request on its way through the router.
type call struct {
	w  http.ResponseWriter
	r  *http.Request
	id string
	// path and query are as the caller wrote them. The query has its question mark.
	path, query string
	// functionPath is the path that the function sees.
	functionPath string
	// route is nil for an internal call, which comes from a role or an administrator.
	route    *routes.Route
	internal bool
	// replayed is set for an internal call that was queued by a router.
	replayed bool
	account
}

// newCall is small enough to be inlined, which keeps the call off the heap.
func newCall(w http.ResponseWriter, r *http.Request) *call {
	c := &call{w: w, r: r}
	c.identify()
	return c
}

// identify gives the call its id, path and query.
func (c *call) identify() {
	c.id, c.path = requestID(c.r), c.r.RequestURI
	if !strings.HasPrefix(c.path, "/") { // The caller took us for a forward proxy, and sent a whole URL.
		c.path = c.r.URL.RequestURI()
	}
	if mark := strings.IndexByte(c.path, '?'); mark >= 0 {
		c.path, c.query = c.path[:mark], c.path[mark:]
	}
	c.w.Header()[types.HeaderRequestID] = []string{c.id}
}

// requestID is the caller's if that is well formed, else a new one. It is no secret.
func requestID(r *http.Request) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:"
	if given := r.Header[types.HeaderRequestID]; len(given) == 1 && given[0] != "" && len(given[0]) <= 128 && strings.Trim(given[0], allowed) == "" {
		return given[0]
	}
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // Version 4.
	return id.String()
}

// isDelivery reports whether a trigger, or the queue of calls, has sent the request.
func (c *call) isDelivery() bool { return c.internal && c.r.Header[wire.HeaderDeliveryID] != nil }

// fail answers in the function's place.
func (c *call) fail(status int, component, reason, message string) {
	c.notePlatformReply(status, reason)
	c.w.Header().Set(types.HeaderComponent, component)
	if status == http.StatusTooManyRequests {
		c.w.Header().Set("Retry-After", "1")
	}
	// Strings always encode.
	_ = httpapi.WriteJSON(c.w, status, types.InvocationError{Component: component, Reason: reason, Message: message, RequestID: c.id, TraceID: c.traceID()})
}
