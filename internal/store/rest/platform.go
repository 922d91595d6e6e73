package rest

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Info asks the apiserver what it is.
func (c *Client) Info(ctx context.Context) (info wire.ServerInfo, err error) {
	_, err = c.Do(ctx, Request{Method: http.MethodGet, Path: "/"}, &info)
	return info, err
}

// Checks asks for the health of each part of the platform.
func (c *Client) Checks(ctx context.Context) (checks []wire.Check, err error) {
	_, err = c.Do(ctx, Request{Method: http.MethodGet, Path: "/v2/checks"}, &checks)
	return checks, err
}

// Instances lists running instances, oldest first.
func (c *Client) Instances(ctx context.Context, filter wire.InstanceFilter) (instances []wire.Instance, err error) {
	_, err = c.Do(ctx, Request{Method: http.MethodGet, Path: "/v2/instances", Query: filter.Query()}, &instances)
	return instances, err
}

// AwaitLive waits until the pool manager and the routers act on the object as it is now stored,
// or on its absence. It returns the object with a status that describes it, or nil if there is none.
func (c *Client) AwaitLive(ctx context.Context, kind kinds.Kind, namespace, name string, timeout time.Duration) (types.Object, error) {
	call := about(http.MethodGet, kind, namespace, name)
	call.Path += "/live"
	call.Query.Set("timeout", timeout.String())
	object, err := c.object(ctx, kind, call)
	if err != nil || object.GetName() == "" {
		return nil, err
	}
	return object, nil
}

// Invocation is a call of a function that needs no route.
type Invocation struct {
	Namespace string
	Function  string
	Method    string
	// Target is what the function sees: an escaped path, perhaps empty, and perhaps a query.
	Target string
	Header http.Header
	Body   io.Reader
}

// Invoke returns the reply of the function, or the router's in its place, whatever its status.
// The caller closes its body.
func (c *Client) Invoke(ctx context.Context, call Invocation) (*http.Response, error) {
	address := c.base + wire.InvokePath + "/" + url.PathEscape(call.Namespace) + "/" + url.PathEscape(call.Function) +
		"/" + strings.TrimPrefix(call.Target, "/")
	request, err := http.NewRequestWithContext(ctx, call.Method, address, call.Body)
	if err != nil {
		return nil, err
	}
	for name, values := range call.Header {
		if name == "Authorization" {
			name = wire.HeaderCallerAuthorization
		}
		request.Header[name] = values
	}
	request.Host = call.Header.Get("Host")
	reply, err := c.send(request)
	if err == nil && reply.Header.Get(types.HeaderRequestID) == "" {
		return nil, failure(reply) // The call did not get as far as a router.
	}
	return reply, err
}
