// Package delivery is the one path by which triggers and queued calls reach a function: the router's
// internal listener.
package delivery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// MaxReply is how much of a reply is kept.
	MaxReply = 1 << 20
	// maxDiscarded is how much more is read, so that the function can finish.
	maxDiscarded = 64 << 20
	// probeInterval ends, within half a minute, the wait for a reply from a router that has vanished.
	probeInterval = 5 * time.Second
)

// Call is a request for a function.
type Call struct {
	Namespace string
	Function  types.FunctionReference
	// ID is sent as X-Fission-Delivery-Id.
	ID string
	// Method is POST unless set.
	Method string
	// Target is an escaped path, perhaps empty, and perhaps a query.
	Target string
	Header http.Header
	Body   []byte
	// Replay marks a request that a router queued, for the router to restore.
	Replay bool

	// Origin is what makes the call, as KIND/NAME. It names the spans.
	Origin string
	// Due is since when the call could have been made, if that is known. Meter may be nil.
	Due   time.Time
	Meter *Meter
}

// Courier makes calls. It has a connection for each one in flight, so none waits for another.
type Courier struct {
	// Tracer, if set, makes a span of each attempt.
	Tracer *tracing.Tracer

	patience  context.Context
	router    string
	token     *tokens.Ring
	transport *http.Transport
}

// NewCourier returns a courier to the URL of a router's internal listener. Only the end of patience
// cuts off a call in flight: a trigger that is changed or stopped lets its function finish.
func NewCourier(patience context.Context, router string, token *tokens.Ring) *Courier {
	dialer := net.Dialer{Timeout: probeInterval, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probeInterval, Interval: probeInterval, Count: 4}}
	return &Courier{patience: patience, router: router, token: token, transport: &http.Transport{
		DialContext: dialer.DialContext, DisableCompression: true, MaxIdleConnsPerHost: 256, IdleConnTimeout: 90 * time.Second,
	}}
}

// Close closes the connections that are kept for reuse.
func (c *Courier) Close() { c.transport.CloseIdleConnections() }

// Attempt makes a call once, after so many of the function's failures.
func (c *Courier) Attempt(call Call, failures int) Outcome {
	began := time.Now()
	outcome := c.attempt(&call, failures+1)
	call.Meter.note(&call, began, failures, outcome.Verdict)
	if outcome.Failures = failures; outcome.Verdict == Failed {
		outcome.Failures++
	}
	return outcome
}

func (c *Courier) attempt(call *Call, number int) Outcome {
	request, err := c.request(call, number)
	if err != nil {
		return Outcome{Verdict: Failed, Err: fmt.Errorf("the request cannot be made: %w", err)}
	}
	span := c.startSpan(call, number, request.Header)
	outcome := c.send(call, request)
	tracing.End(span, outcome.Err)
	outcome.Trace = http.Header{}
	c.Tracer.Carry(outcome.Trace, request.Header)
	return outcome
}

func (c *Courier) send(call *Call, request *http.Request) Outcome {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(c.patience, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	reply, err := c.transport.RoundTrip(request.WithContext(ctx))
	switch {
	case err == nil:
		defer reply.Body.Close()
		return c.read(call, reply)
	case connected.Load():
		return Outcome{Verdict: Interrupted, Err: fmt.Errorf("the connection to the router was lost: %w", err)}
	}
	return Outcome{Verdict: Unreached, Err: fmt.Errorf("cannot reach the router: %w", err)}
}

func (c *Courier) request(call *Call, number int) (*http.Request, error) {
	name := call.Function.Name
	if qualifier := cmp.Or(call.Function.Alias, call.Function.Version); qualifier != "" {
		name += ":" + qualifier
	}
	namespace := call.Namespace
	if call.Replay {
		namespace = wire.ReplayMark + namespace
	}
	address := c.router + wire.InvokePath + "/" + namespace + "/" + url.PathEscape(name) + "/" + strings.TrimPrefix(call.Target, "/")
	request, err := http.NewRequest(cmp.Or(call.Method, http.MethodPost), address, bytes.NewReader(call.Body))
	if err != nil {
		return nil, err
	}
	for name, values := range call.Header {
		for _, value := range values {
			request.Header.Add(name, value) // It settles the letter case, which a message's headers are free in.
		}
	}
	request.Host = request.Header.Get("Host")
	request.Header[wire.HeaderCallerAuthorization] = request.Header["Authorization"]
	request.Header.Set("Authorization", "Bearer "+c.token.Current())
	request.Header.Set(wire.HeaderDeliveryID, call.ID)
	request.Header.Set(wire.HeaderDeliveryAttempt, strconv.Itoa(number))
	// A message must not put itself in another queue, or have a say in how it travels.
	for _, name := range []string{wire.HeaderInvokeMode, "Connection", "Upgrade", "Expect"} {
		request.Header.Del(name)
	}
	if looksIdempotent(request) { // The transport would repeat it by itself, unless it cannot rewind the body.
		request.Body, request.GetBody = io.NopCloser(bytes.NewReader(call.Body)), nil
	}
	return request, checkHeader(request.Header)
}

func looksIdempotent(request *http.Request) bool {
	switch request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return request.Header["Idempotency-Key"] != nil || request.Header["X-Idempotency-Key"] != nil
}

// checkHeader finds what the transport would refuse each time, as if the router were away.
func checkHeader(header http.Header) error {
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return fmt.Errorf("header %.80q has a character that HTTP does not allow", name)
		}
	}
	return nil
}

func (c *Courier) read(call *Call, reply *http.Response) Outcome {
	outcome := Outcome{Status: reply.StatusCode, Header: reply.Header}
	var rest int64
	body, err := io.ReadAll(io.LimitReader(reply.Body, MaxReply))
	if err == nil && len(body) == MaxReply {
		rest, err = io.Copy(io.Discard, io.LimitReader(reply.Body, maxDiscarded))
	}
	outcome.Body, outcome.Truncated = body, rest > 0
	switch {
	case err == nil:
		outcome.Verdict, outcome.Err = judge(call.Function.Name, reply, body)
	case c.patience.Err() != nil:
		outcome.Verdict, outcome.Err = Interrupted, errors.New("the call did not finish within --shutdown-timeout")
	default: // That is how the router reports a function that dies in mid-reply.
		outcome.Verdict, outcome.Err = Failed, fmt.Errorf("the reply of function %q was cut off: %w", call.Function.Name, err)
	}
	return outcome
}
