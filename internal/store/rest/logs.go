package rest

import (
	"context"
	"net/http"
	"net/url"

	"example.com/fission-bundle/internal/wire"
)

// Logs reads a page of a function's log.
func (c *Client) Logs(ctx context.Context, request wire.LogRequest) (page wire.LogPage, err error) {
	path := "/v2/functions/" + url.PathEscape(request.Function) + "/logs"
	_, err = c.Do(ctx, Request{Method: http.MethodGet, Path: path, Query: request.Query()}, &page)
	return page, err
}
