package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/logs/logdb/sqlite"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
	"example.com/fission-bundle/types"
)

// A history has a line for each millisecond, in batches. Half of those are of the function "busy",
// and the rest of nine others; but "quiet" has the first few.
const (
	smallHistory, largeHistory = 500_000, 5_000_000
	batchLines, quietLines     = 50, 200
	// instanceLines is how many lines go by while an instance lives.
	instanceLines = 10_000
)

// history is a platform with so many lines in its log store.
type history struct {
	*harness.Bundle
	apiserver *rest.Client
	lines     int
	start     time.Time
}

func (h *history) timeOf(line int) time.Time {
	return h.start.Add(time.Duration(line) * time.Millisecond)
}

func instanceOf(line int) string { return fmt.Sprint("node-", line/instanceLines) }

func requestOf(line int) string {
	return fmt.Sprintf("%016x%016x", uint64(line)*0x9e3779b97f4a7c15, uint64(line)*0xbf58476d1ce4e5b9)
}

// logQuery is asked about the middle of a history.
type logQuery struct {
	name, function string
	parameters     func(h *history, middle int) url.Values
	lines, rounds  int
	target         float64
}

func logQueries() []logQuery {
	last := func(*history, int) url.Values { return url.Values{"last": {"100"}} }
	return []logQuery{
		{"the last 100 lines", "busy", last, 100, 200, 2},
		{"the last 100 lines of a quiet function", "quiet", last, 100, 200, 2},
		{"the last 100 lines of an instance", "busy", func(_ *history, middle int) url.Values {
			return url.Values{"last": {"100"}, "instance": {instanceOf(middle)}}
		}, 100, 200, 2},
		{"1,000 lines from a time", "busy", func(h *history, middle int) url.Values {
			return url.Values{"since": {h.timeOf(middle).Format(time.RFC3339Nano)}}
		}, 1000, 50, 2},
		{"a request's line", "busy", func(_ *history, middle int) url.Values { return url.Values{"requestId": {requestOf(middle)}} }, 1, 50, 0},
		{"a search for absent text", "busy", func(*history, int) url.Values { return url.Values{"contains": {"timeout"}} }, 0, 3, 0},
	}
}

// logQueryCost compares the time that the logs route takes among many lines with that among a tenth as many.
func logQueryCost(dir string) (results []result, err error) {
	small, large := &history{lines: smallHistory}, &history{lines: largeHistory}
	for _, h := range []*history{small, large} {
		if err := h.begin(dir); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, h.Stop()) }()
	}
	for _, query := range logQueries() {
		times := map[*history][]time.Duration{}
		for range query.rounds {
			for _, h := range []*history{small, large} {
				took, err := h.ask(query)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", query.name, err)
				}
				times[h] = append(times[h], took)
			}
		}
		results = append(results, ratio(query.name+", among 5 million over among 500,000", times[large], times[small],
			atMost(query.target), fmt.Sprintf("medians of %d", query.rounds)))
	}
	return results, nil
}

// begin creates the functions, fills the store while the platform is stopped, and starts that again.
func (h *history) begin(dir string) (err error) {
	name := fmt.Sprint("history-", h.lines)
	p, err := startPlatform(dir, name, "() => "+answer)
	if err != nil {
		return err
	}
	uids := map[string]k8stypes.UID{}
	for _, function := range []string{"busy", "quiet"} {
		var created types.Function
		_, deployErr := p.deploy(function)
		err = errors.Join(err, deployErr, p.Get("/v2/functions/"+function, nil, &created))
		uids[function] = created.UID
	}
	if err := errors.Join(err, p.Stop()); err != nil {
		return err
	}
	dataDir := filepath.Join(dir, name)
	if err := h.fill(filepath.Join(datadir.Dir(dataDir).Logs(), "logs.db"), uids); err != nil {
		return err
	}
	if h.Bundle, err = harness.Start(dir, dataDir); err != nil {
		return err
	}
	if h.apiserver, err = rest.New(h.APIServer, h.Token); err != nil {
		return errors.Join(err, h.Stop())
	}
	return nil
}

func (h *history) fill(path string, uids map[string]k8stypes.UID) (err error) {
	limits := logdb.Limits{Age: 24 * time.Hour, Size: 1 << 30}
	db := sqlite.New(path, limits, slog.Default())
	defer func() { err = errors.Join(err, db.Close()) }()
	store := logs.NewStore(logs.Config{DB: db, Limits: limits, Log: slog.Default()})
	h.start = time.Now().Add(-time.Duration(h.lines) * time.Millisecond)

	var lines []wire.LogLine
	for i := range h.lines {
		function := "busy"
		if batch := i / batchLines; i < quietLines {
			function = "quiet"
		} else if batch%2 == 1 {
			function = fmt.Sprint("other-", batch%9)
		}
		lines = append(lines, wire.LogLine{
			Time: h.timeOf(i), Namespace: "default", Function: function, FunctionUID: cmp.Or(uids[function], k8stypes.UID(function)),
			Instance: instanceOf(i), Stream: wire.Stdout, RequestID: requestOf(i), Message: fmt.Sprintf("order %d is paid for, and goes to the warehouse", i),
		})
		if len(lines) == 10*batchLines {
			if err := store.Append(context.Background(), lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
	}
	return nil
}

func (h *history) ask(query logQuery) (time.Duration, error) {
	request := rest.Request{Method: http.MethodGet, Path: "/v2/functions/" + query.function + "/logs", Query: query.parameters(h, h.lines/2)}
	// The lines are only counted, since decoding them would add the same to both times.
	var page struct{ Lines []struct{} }
	start := time.Now()
	_, err := h.apiserver.Do(context.Background(), request, &page)
	if err == nil && len(page.Lines) != query.lines {
		err = fmt.Errorf("there are %d lines, not %d", len(page.Lines), query.lines)
	}
	return time.Since(start), err
}
