package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// plainLogLines is how many lines Fission's route for a pod's log gives.
const plainLogLines = 1000

// logStore is what the apiserver needs of the storage role's logs.
type logStore interface {
	Read(context.Context, wire.LogQuery) (wire.LogPage, error)
	Instances(context.Context, wire.LogFilter) ([]string, error)
	Check(context.Context) wire.Check
}

func (s *server) mountLogs(api chi.Router) {
	api.Get("/v2/functions/{name}/logs", s.withLogs(s.functionLogs))
	api.Post("/proxy/logs/{name}", s.withLogs(s.plainLogs))
	api.Post("/proxy/{dbType}", s.withLogs(s.proxyLogs))
}

func (s *server) withLogs(handler httpapi.Func) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if s.Logs == nil {
			return httpapi.Unavailablef("the apiserver knows of no log store; start it with --storage, or with --storage-url")
		}
		return handler(w, r)
	})
}

func (s *server) logChecks(ctx context.Context) []wire.Check {
	if s.Logs == nil { // The check of the archives has said so.
		return nil
	}
	return []wire.Check{s.Logs.Check(ctx)}
}

func (s *server) functionLogs(w http.ResponseWriter, r *http.Request) error {
	request, err := wire.ParseLogRequest(r.URL.Query())
	if err != nil {
		return store.BadRequestf("%v", err)
	}
	if request.Within != 0 && request.Cursor == "" { // Later it would move on with the clock, and leave gaps.
		request.After = time.Now().Add(-min(request.Within, time.Since(time.Unix(0, 0))))
	}
	if err := s.selectFunction(r, &request.LogQuery); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		select {
		case <-s.Stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	page, err := s.readLogs(ctx, request.LogQuery)
	if err != nil && ctx.Err() != nil {
		return httpapi.Unavailablef("the apiserver is stopping")
	} else if err != nil {
		return err
	}
	if page.Lines == nil {
		page.Lines = []wire.LogLine{}
	}
	inOrderOfTime(page.Lines)
	return httpapi.WriteJSON(w, http.StatusOK, page)
}

// inOrderOfTime is for followers: of lines that arrive together, the store takes one stream after
// another. Its own notes, which name no instance, stay at the top.
func inOrderOfTime(lines []wire.LogLine) {
	if first := slices.IndexFunc(lines, func(line wire.LogLine) bool { return line.Instance != "" }); first >= 0 {
		slices.SortStableFunc(lines[first:], func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) })
	}
}

// selectFunction points a query at the function in the path. One that has been deleted is found by
// its name, for as long as it has lines.
func (s *server) selectFunction(r *http.Request, query *wire.LogQuery) error {
	query.Namespace, query.Function = namespaceOf(r), httpapi.PathParam(r, "name")
	fn, missing := s.Client.Functions(query.Namespace).Get(r.Context(), query.Function)
	if missing == nil {
		query.FunctionUID = fn.UID
		return nil
	} else if !apierrors.IsNotFound(missing) {
		return missing
	} else if query.Cursor != "" {
		return nil
	}
	left, err := s.Logs.Read(r.Context(), wire.LogQuery{LogFilter: wire.LogFilter{Namespace: query.Namespace, Function: query.Function}, Last: 1})
	if err == nil && len(left.Lines) == 0 {
		return missing
	}
	return err
}

func (s *server) plainLogs(w http.ResponseWriter, r *http.Request) error {
	query := wire.LogQuery{Last: plainLogLines}
	if err := s.selectFunction(r, &query); err != nil {
		return err
	}
	var text []byte
	err := s.eachLogLine(r.Context(), query, func(line wire.LogLine) bool {
		if text = append(text, line.Message...); !line.Partial {
			text = append(text, '\n')
		}
		return true
	})
	if err == nil {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		fmt.Fprintf(w, "%s", text)
	}
	return err
}

// eachLogLine yields the lines that are stored now, until it is told to stop.
func (s *server) eachLogLine(ctx context.Context, query wire.LogQuery, yield func(wire.LogLine) bool) error {
	for {
		page, err := s.readLogs(ctx, query)
		if err != nil {
			return err
		}
		for _, line := range page.Lines {
			if !yield(line) {
				return nil
			}
		}
		if query.Cursor = page.Cursor; !page.More {
			return nil
		}
	}
}
