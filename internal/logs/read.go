package logs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

// maxWait is the longest that a Read waits, whatever it is asked.
const maxWait = time.Minute

// Read implements Reader. Where lines are missing, a page begins with a line of the platform's
// stream that says so.
func (s *Store) Read(ctx context.Context, query wire.LogQuery) (wire.LogPage, error) {
	if err := checkQuery(query); err != nil {
		return wire.LogPage{}, err
	}
	if query.Cursor == "" {
		return s.page(ctx, query, (*reading).begin)
	}
	if _, err := parseCursor(query.Cursor); err != nil {
		return wire.LogPage{}, err
	}
	// It listens before it reads, so that no line falls between the two.
	arrived := make(chan struct{}, 1)
	s.mu.Lock()
	s.waiters[arrived] = query.LogFilter
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		delete(s.waiters, arrived)
		s.mu.Unlock()
	}()
	timeout := time.After(min(query.Wait, maxWait))
	for last, next := query.Wait <= 0, (*reading).resume; ; next = (*reading).resumeAfterWaiting {
		page, err := s.page(ctx, query, next)
		if err != nil || len(page.Lines) > 0 || last {
			return page, err
		}
		query.Cursor = page.Cursor
		select {
		case <-arrived:
		case <-timeout:
			last = true
		case <-s.Stopping:
			return page, nil
		case <-ctx.Done():
			return wire.LogPage{}, ctx.Err()
		}
	}
}

// wake needs mu.
func (s *Store) wake(concerns func(wire.LogFilter) bool) {
	for arrived, filter := range s.waiters {
		if len(arrived) == 0 && concerns(filter) {
			arrived <- struct{}{}
		}
	}
}

func checkQuery(query wire.LogQuery) error {
	if query.Last < 0 {
		return apierrors.NewBadRequest("the number of lines must not be negative")
	}
	return checkFilter(query.LogFilter)
}

func checkFilter(f wire.LogFilter) error {
	if f.FunctionUID == "" && (f.Namespace == "" || f.Function == "") {
		return apierrors.NewBadRequest("logs are read for one function; give its UID, or its namespace and name")
	}
	for _, value := range []string{string(f.FunctionUID), f.Namespace, f.Function, f.Instance, f.RequestID, f.Contains} {
		if len(value) > wire.MaxLogLine || !utf8.ValidString(value) {
			return apierrors.NewBadRequest(fmt.Sprintf("a filter for logs must be UTF-8 text of at most %d bytes", wire.MaxLogLine))
		}
	}
	return nil
}

// reading makes one page.
type reading struct {
	store *Store
	query wire.LogQuery
	state logdb.State
	// began is a time before the state was taken.
	began   int64
	horizon time.Time
	// listened is set if it has waited for lines ever since its cursor was made.
	listened bool

	cursor cursor
	lines  []wire.LogLine
}

func (s *Store) page(ctx context.Context, query wire.LogQuery, fill func(*reading, context.Context) error) (_ wire.LogPage, err error) {
	r := &reading{store: s, query: query, began: s.now().UnixNano(), horizon: s.horizon(), lines: []wire.LogLine{}}
	if r.state, err = s.current(ctx); err != nil {
		return wire.LogPage{}, err
	}
	if err := s.failed(ctx, fill(r, ctx)); err != nil {
		return wire.LogPage{}, err
	}
	return wire.LogPage{Lines: r.lines, Cursor: r.cursor.String(), More: r.cursor.Time != 0}, nil
}

func (r *reading) begin(ctx context.Context) error {
	r.cursor = cursor{Version: cursorVersion, Store: r.state.ID, Head: r.state.Head, AsOf: r.began, After: logdb.Nanos(r.query.After)}
	from, lines, whole, err := r.findStart(ctx)
	if err == nil && !whole {
		lines, err = r.history(ctx, from)
	}
	if err != nil {
		return err
	}
	// This comes after the lines, so that it covers what was removed while they were read.
	removal, err := r.store.DB.Removal(ctx, r.query.LogFilter)
	r.cursor.Removed = removal.Lines
	unfiltered := r.query.Instance == "" && r.query.RequestID == "" && r.query.Contains == ""
	if removal.Latest.Number > r.cursor.Head || (unfiltered && r.reaches(removal, from.Time)) {
		r.note(removal.Function, removal.Latest.Time, "%d earlier lines were removed to keep the log store within its size limit", removal.Lines)
	}
	r.add(lines)
	return err
}

// findStart counts back to the position before a reading's first line. If it finds them all on one
// page, it returns that.
func (r *reading) findStart(ctx context.Context) (from logdb.Position, lines []*logdb.Picked, whole bool, err error) {
	if r.query.Last == 0 {
		return from, nil, false, nil
	}
	from = logdb.Position{Time: math.MaxInt64}
	for left, pages := r.query.Last, 1; ; pages++ {
		lines, more, err := r.scan(ctx, logdb.NewestFirst, from, r.cursor.Head, left)
		if err != nil {
			return from, nil, false, err
		}
		slices.Reverse(lines)
		if left -= len(lines); !more {
			return logdb.Position{}, lines, pages == 1, nil
		}
		if from = lines[0].Position; left == 0 {
			from.Number--
			return from, lines, pages == 1, nil
		}
	}
}

// resumeAfterWaiting is for a reader that has not fallen behind, even if it waited longer than lines are kept.
func (r *reading) resumeAfterWaiting(ctx context.Context) error {
	r.listened = true
	return r.resume(ctx)
}

func (r *reading) resume(ctx context.Context) (err error) {
	if r.cursor, err = parseCursor(r.query.Cursor); err != nil {
		return err
	}
	r.query.After = time.Unix(0, max(r.cursor.After, logdb.Nanos(r.query.After)))
	if r.cursor.Store != r.state.ID {
		// Numbers follow the clock, so the place means much the same in any store.
		r.note(logdb.Function{}, r.began, "the log store has been replaced; lines may be missing here")
		r.cursor.Store, r.cursor.Removed = r.state.ID, 0
	}
	r.cursor.Head = min(r.cursor.Head, r.state.Head)
	before := r.cursor

	var lines []*logdb.Picked
	if before.Time != 0 {
		lines, err = r.history(ctx, logdb.Position{Time: before.Time, Number: before.Number})
	} else {
		lines, err = r.arrivals(ctx)
	}
	if err != nil {
		return err
	}
	removal, err := r.store.DB.Removal(ctx, r.query.LogFilter)
	r.cursor.Removed = removal.Lines
	if place := time.Unix(0, cmp.Or(before.Time, before.AsOf)); !r.listened && place.Before(r.horizon) && r.query.After.Before(r.horizon) {
		r.note(removal.Function, r.horizon.UnixNano(), "lines may be missing here: this reading fell behind, and lines are kept for %v", r.store.Limits.Age)
	} else if removal.Lines != before.Removed && (removal.Latest.Number > before.Head || (before.Time != 0 && r.reaches(removal, before.Time))) {
		r.note(removal.Function, removal.Latest.Time, "lines may be missing here: this reading fell behind, and lines were removed to keep the log store within its size limit")
	}
	r.add(lines)
	return err
}

// history reads on among the lines that were stored when the reading began.
func (r *reading) history(ctx context.Context, from logdb.Position) ([]*logdb.Picked, error) {
	lines, more, err := r.scan(ctx, logdb.OldestFirst, from, r.cursor.Head, math.MaxInt)
	r.cursor.Time, r.cursor.Number = 0, 0
	if more {
		last := lines[len(lines)-1]
		r.cursor.Time, r.cursor.Number = last.Time, last.Number
	}
	return lines, err
}

func (r *reading) arrivals(ctx context.Context) ([]*logdb.Picked, error) {
	lines, more, err := r.scan(ctx, logdb.AsArrived, logdb.Position{Number: r.cursor.Head}, r.state.Head, math.MaxInt)
	r.cursor.Head, r.cursor.AsOf = r.state.Head, r.began
	if more {
		last := lines[len(lines)-1]
		r.cursor.Head, r.cursor.AsOf = last.Number, last.Number
	}
	return lines, err
}

func (r *reading) scan(ctx context.Context, order logdb.Order, from logdb.Position, head int64, limit int) (lines []*logdb.Picked, more bool, err error) {
	picker := &logdb.Picker{Filter: unexpired(r.query.LogFilter, r.horizon), Order: order, From: from, Head: head,
		MaxLines: min(limit, r.store.pageLines), MaxBytes: r.store.pageBytes}
	err = r.store.DB.Scan(ctx, picker)
	lines, more = picker.Page()
	return lines, more, err
}

func unexpired(filter wire.LogFilter, horizon time.Time) wire.LogFilter {
	if horizon.After(filter.After) {
		filter.After = horizon
	}
	return filter
}

// reaches reports whether a removal took lines that would have been read from a time on.
func (r *reading) reaches(removal logdb.Removal, from int64) bool {
	return removal.Latest.Time >= from && removal.Latest.Time > logdb.Nanos(unexpired(r.query.LogFilter, r.horizon).After)
}

func (r *reading) note(function logdb.Function, at int64, format string, args ...any) {
	function = cmp.Or(function, logdb.Function{UID: r.query.FunctionUID, Namespace: r.query.Namespace, Name: r.query.Function})
	source := logdb.Source{Function: function, Stream: wire.PlatformStream}
	r.lines = append(r.lines, source.Line(logdb.Entry{Position: logdb.Position{Time: at}, Message: fmt.Sprintf(format, args...)}))
}

func (r *reading) add(lines []*logdb.Picked) {
	r.lines = slices.Grow(r.lines, len(lines))
	for _, line := range lines {
		r.lines = append(r.lines, line.Source.Line(line.Entry))
	}
}

// Instances implements Reader. The names are sorted.
func (s *Store) Instances(ctx context.Context, filter wire.LogFilter) (names []string, err error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	if _, err := s.page(ctx, wire.LogQuery{LogFilter: filter}, func(r *reading, ctx context.Context) (err error) {
		names, err = r.instances(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), nil
}

func (r *reading) instances(ctx context.Context) ([]string, error) {
	if r.query.RequestID == "" && r.query.Contains == "" {
		return r.store.DB.Instances(ctx, unexpired(r.query.LogFilter, r.horizon))
	}
	names := map[string]bool{}
	for from := (logdb.Position{}); ; {
		lines, more, err := r.scan(ctx, logdb.OldestFirst, from, r.state.Head, math.MaxInt)
		for _, line := range lines {
			names[line.Source.Instance], from = true, line.Position
		}
		if err != nil || !more {
			return slices.Collect(maps.Keys(names)), err
		}
	}
}
