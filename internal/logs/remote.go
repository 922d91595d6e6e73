package logs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Each call is a POST of JSON to the storage role's internal listener.
const (
	appendPath    = "/logs/v1/append"
	readPath      = "/logs/v1/read"
	instancesPath = "/logs/v1/instances"
	checkPath     = "/logs/v1/check"

	// maxBody has room for the lines of one write, at their worst in JSON.
	maxBody = 48 << 20
	// callTimeout ends a call to a storage role that has vanished without closing its connections.
	callTimeout = 2 * time.Minute
)

type batch struct {
	Lines []wire.LogLine `json:"lines"`
}

// Mount serves a Service to the Clients of other processes.
func Mount(internal chi.Router, service Service, log *slog.Logger) {
	internal.Post(appendPath, serve(log, func(ctx context.Context, b batch) (struct{}, error) { return struct{}{}, service.Append(ctx, b.Lines) }))
	internal.Post(readPath, serve(log, service.Read))
	internal.Post(instancesPath, serve(log, service.Instances))
	internal.Post(checkPath, serve(log, func(ctx context.Context, _ struct{}) (wire.Check, error) { return service.Check(ctx), nil }))
}

func serve[In, Out any](log *slog.Logger, call func(context.Context, In) (Out, error)) http.HandlerFunc {
	return httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		var in In
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err != nil {
			return apierrors.NewBadRequest("cannot read the call to the log store: " + err.Error())
		}
		out, err := call(r.Context(), in)
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, out)
	})
}

// Client is the Service of a storage role in another process.
type Client struct{ listener *rest.Client }

// NewClient takes a client of the storage role's internal listener.
func NewClient(listener *rest.Client) *Client { return &Client{listener} }

// Append implements Appender, for any number of lines.
func (c *Client) Append(ctx context.Context, lines []wire.LogLine) error {
	for len(lines) > 0 {
		n := fitting(lines, writeBytes)
		b := batch{make([]wire.LogLine, n)}
		for i, line := range lines[:n] {
			// What is too large, or what JSON cannot carry, would fail the others at every try. An empty line is counted and skipped.
			if validTime(&line) && validSource(logdb.SourceOf(&line)) {
				line.Time = line.Time.UTC()
				line.RequestID, line.Message = mended(&line)
				b.Lines[i] = line
			}
		}
		if err := c.call(ctx, appendPath, b, &struct{}{}); err != nil {
			return err
		}
		lines = lines[n:]
	}
	return nil
}

// Read implements Reader.
func (c *Client) Read(ctx context.Context, query wire.LogQuery) (page wire.LogPage, err error) {
	if err := checkQuery(query); err != nil { // JSON would alter what is not UTF-8.
		return page, err
	}
	query.LogFilter = portable(query.LogFilter)
	err = c.call(ctx, readPath, query, &page)
	return page, err
}

// Instances implements Reader.
func (c *Client) Instances(ctx context.Context, filter wire.LogFilter) (names []string, err error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	err = c.call(ctx, instancesPath, portable(filter), &names)
	return names, err
}

// portable gives a filter a time that selects the same, and that JSON can carry.
func portable(filter wire.LogFilter) wire.LogFilter {
	filter.After = time.Unix(0, logdb.Nanos(filter.After)).UTC()
	return filter
}

// Check implements Reader.
func (c *Client) Check(ctx context.Context) (check wire.Check) {
	if err := c.call(ctx, checkPath, struct{}{}, &check); err != nil {
		return wire.Check{Name: CheckName, Detail: err.Error()}
	}
	return check
}

func (c *Client) call(ctx context.Context, path string, in, out any) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.listener.Do(bounded, rest.Request{Method: http.MethodPost, Path: path, Body: in}, out)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case answered && status.ErrStatus.Code != http.StatusUnauthorized: // That would pass for the caller's own token being wrong.
		return err
	}
	return httpapi.Unavailablef("the storage role, which has the logs, does not answer: %v", err)
}
