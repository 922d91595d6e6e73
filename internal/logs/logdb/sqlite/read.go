package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

// rowsPerTurn bounds how long a reader or a removal keeps others waiting.
const rowsPerTurn = 64

// function is a row of that table.
type function struct {
	id, sieved int64
	logdb.Removal
}

func (db *DB) functions(ctx context.Context, filter wire.LogFilter) (functions []function, err error) {
	const columns = "SELECT id, sieved, uid, namespace, name, removed, removed_time, removed_number FROM functions "
	query, values := columns+"WHERE uid = ?", []any{string(filter.FunctionUID)}
	if filter.FunctionUID == "" {
		query, values = columns+"WHERE namespace = ? AND name = ?", []any{filter.Namespace, filter.Function}
	}
	var f function
	err = db.inTurn(ctx, func() error {
		return db.rows(query, values, []any{&f.id, &f.sieved, &f.UID, &f.Namespace, &f.Name, &f.Lines, &f.Latest.Time, &f.Latest.Number}, func() bool {
			functions = append(functions, f)
			return true
		})
	})
	return functions, err
}

// Removal implements logdb.DB.
func (db *DB) Removal(ctx context.Context, filter wire.LogFilter) (sum logdb.Removal, err error) {
	functions, err := db.functions(ctx, filter)
	for _, f := range functions {
		sum.Add(f.Removal)
	}
	return sum, err
}

// Instances implements logdb.DB.
func (db *DB) Instances(ctx context.Context, filter wire.LogFilter) (names []string, err error) {
	functions, err := db.functions(ctx, filter)
	for _, f := range functions {
		var name string
		if err := db.inTurn(ctx, func() error {
			return db.rows("SELECT instance FROM sources WHERE function = ?1 AND chunks > 0 AND newest > ?2 AND ?3 IN ('', instance)",
				[]any{f.id, logdb.Nanos(filter.After), filter.Instance}, []any{&name}, func() bool {
					names = append(names, name)
					return true
				})
		}); err != nil {
			return nil, err
		}
	}
	return names, err
}

// Scan implements logdb.DB.
func (db *DB) Scan(ctx context.Context, picker *logdb.Picker) error {
	functions, err := db.functions(ctx, picker.Filter)
	if err != nil {
		return err
	}
	for _, f := range functions {
		s := search{db: db, picker: picker, function: f, life: span{0, math.MaxInt64}}
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// search is a Scan of one function.
type search struct {
	db     *DB
	picker *logdb.Picker
	function
	// life has the times of all lines of the filter's instance.
	life    span
	entries []logdb.Entry
}

func (s *search) run(ctx context.Context) error {
	if instance := s.picker.Filter.Instance; instance != "" {
		if err := s.db.inTurn(ctx, func() error {
			return s.db.row("SELECT coalesce(min(oldest), 0), coalesce(max(newest), 0) FROM sources WHERE function = ? AND instance = ?",
				[]any{s.id, instance}, &s.life.low, &s.life.high)
		}); err != nil {
			return err
		}
	}
	low, high := s.picker.Numbers()
	spans := []span{{low, high}}
	if id := s.picker.Filter.RequestID; id != "" {
		var err error
		if spans, err = s.db.sift(ctx, s.function, id, spans[0]); err != nil {
			return err
		}
	} else if s.picker.Order != logdb.AsArrived {
		return s.byTime(ctx)
	}
	for _, numbers := range spans {
		if err := s.byArrival(ctx, span{max(low, numbers.low), min(high, numbers.high)}); err != nil {
			return err
		}
	}
	return nil
}

// Each of these queries goes on from the chunk that has the number ?6. Those by time end at ?7.
const (
	selectChunks = "SELECT c.number, c.oldest, c.newest, lines, data, instance, container, stream FROM chunks c INDEXED BY "
	ofFunction   = " CROSS JOIN sources s ON s.id = source WHERE c.function = ?1 AND ?2 IN ('', instance) AND c.oldest <= ?3 AND c.number <= ?4 AND "

	oldestFirst = selectChunks + "chunks_by_time" + ofFunction + "(c.newest, c.number) > (?5, ?6) AND c.newest <= ?7 ORDER BY c.newest, c.number"
	newestFirst = selectChunks + "chunks_by_time" + ofFunction + "(c.newest, c.number) < (?5, ?6) AND c.newest >= ?7 ORDER BY c.newest DESC, c.number DESC"
	asArrived   = selectChunks + "chunks_by_arrival" + ofFunction + "c.number > ?6 AND c.newest >= ?5 ORDER BY c.number"
)

// times gives the range in which a useful chunk ends, and the latest time at which it begins.
func (s *search) times() (ends span, begins int64) {
	first, last := s.picker.Times()
	return span{max(first, s.life.low), min(min(last, math.MaxInt64-chunkSpan)+chunkSpan, s.life.high)}, last
}

func (s *search) byTime(ctx context.Context) error {
	ends, _ := s.times()
	from := chunk{newest: ends.low}
	if s.picker.Order == logdb.NewestFirst {
		from = chunk{newest: ends.high, number: math.MaxInt64}
	}
	for more := true; more; {
		ends, begins := s.times()
		query, end := oldestFirst, ends.high
		if s.picker.Order == logdb.NewestFirst {
			query, end = newestFirst, ends.low
		}
		var err error
		if more, err = s.step(ctx, &from, query, begins, s.picker.Head, from.newest, from.number, end); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) byArrival(ctx context.Context, numbers span) error {
	from := chunk{number: numbers.low - 1}
	for more := true; more; {
		if _, last := s.picker.Numbers(); from.number >= min(last, numbers.high) {
			break
		}
		ends, begins := s.times()
		var err error
		if more, err = s.step(ctx, &from, asArrived, begins, numbers.high, ends.low, from.number); err != nil {
			return err
		}
	}
	return nil
}

// step offers the lines of some chunks, and leaves the last of those in c. It ends early when the
// page fills, since a narrower query can then be made.
func (s *search) step(ctx context.Context, c *chunk, query string, values ...any) (more bool, err error) {
	filter, source, seen := s.picker.Filter, logdb.Source{Function: s.Function}, 0
	id, text := []byte(filter.RequestID), []byte(filter.Contains)
	err = s.db.inTurn(ctx, func() error {
		var bad error
		err := s.db.rows(query, append([]any{s.id, filter.Instance}, values...), append(c.columns(), &source.Instance, &source.Container, &source.Stream), func() bool {
			if bytes.Contains(c.data, id) && bytes.Contains(c.data, text) {
				bad = s.offer(c, source)
			}
			seen++
			_, full := s.picker.Page()
			more = full || seen == rowsPerTurn
			return !more && bad == nil
		})
		return cmp.Or(err, bad)
	})
	return more, err
}

func (s *search) offer(c *chunk, source logdb.Source) (err error) {
	s.entries, err = c.unpack(s.entries)
	if s.picker.Order == logdb.NewestFirst {
		slices.Reverse(s.entries)
	}
	for _, e := range s.entries {
		s.picker.Offer(&source, e)
	}
	return err
}
