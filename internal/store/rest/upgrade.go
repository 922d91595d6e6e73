package rest

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"

	"example.com/fission-bundle/internal/wire"
)

// Upgrade opens a connection that speaks another protocol. It outlives ctx.
func (c *Client) Upgrade(ctx context.Context, path, protocol string) (net.Conn, error) {
	var conn net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { conn = info.Conn }})
	reply, err := c.Open(ctx, Request{Method: http.MethodGet, Path: path, Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}}})
	if err != nil {
		return nil, err
	}
	if _, upgraded := reply.Body.(io.Writer); !upgraded {
		reply.Body.Close()
		return nil, fmt.Errorf("%s does not speak %s", c.base, protocol)
	}
	return wire.Upgraded{Conn: conn, In: reply.Body}, nil
}
