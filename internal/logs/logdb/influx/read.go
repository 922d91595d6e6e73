package influx

import (
	"context"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

// lastTime is the latest that InfluxDB accepts in a query, near enough.
const lastTime = 9e18

// Removal implements logdb.DB.
func (db *DB) Removal(ctx context.Context, filter wire.LogFilter) (sum logdb.Removal, err error) {
	filter.Instance = ""
	condition, values := selected(filter)
	err = db.each(ctx, `SELECT sum("lines") AS "lines", max("newest") AS "newest", max("number") AS "number" FROM "log_removals" WHERE `+
		condition+` GROUP BY "funcuid", "namespace", "funcname"`, values, func(r *row) bool {
		sum.Add(logdb.Removal{Function: r.function(), Lines: r.number("lines"), Latest: logdb.Position{Time: r.number("newest"), Number: r.number("number")}})
		return true
	})
	return sum, err
}

// Instances implements logdb.DB.
func (db *DB) Instances(ctx context.Context, filter wire.LogFilter) (names []string, err error) {
	condition, values := selected(filter)
	values["after"] = min(logdb.Nanos(filter.After), lastTime)
	err = db.each(ctx, `SELECT "number" FROM "log" WHERE `+condition+` AND time > $after GROUP BY "pod" LIMIT 1`, values, func(r *row) bool {
		names = append(names, r.tag("pod"))
		return true
	})
	return names, err
}

// Scan implements logdb.DB.
func (db *DB) Scan(ctx context.Context, picker *logdb.Picker) error {
	condition, values := selected(picker.Filter)
	if picker.Order != logdb.AsArrived {
		first, last := picker.Times()
		return db.offer(ctx, picker, condition, values, extent{oldest: first, newest: last, high: picker.Head})
	}
	// Each round looks further than the last, in case the filter passes little.
	for from, lines := picker.From.Number, int64(picker.MaxLines)+1; ; lines *= 2 {
		if _, full := picker.Page(); full || from >= picker.Head {
			return nil
		}
		values["after"], values["until"] = from, picker.Head
		extents, left := extents{}, lines
		if err := db.runs(ctx, condition+` AND time > $after AND time <= $until`, values, func(source logdb.Source, run extent) bool {
			extents.add(source, run)
			from, left = run.high, left-run.lines
			return left > 0
		}); err != nil {
			return err
		}
		for source, e := range extents {
			if err := db.offer(ctx, picker, isSource, ofSource(source), e); err != nil {
				return err
			}
		}
		if left > 0 {
			return nil
		}
	}
}

// offer gives the picker the lines within an extent, until no more can be of use. InfluxDB cannot
// bind a pattern, so the search for text is left to the picker.
func (db *DB) offer(ctx context.Context, picker *logdb.Picker, condition string, values params, within extent) error {
	first, _ := picker.Times()
	first, last := max(first, within.oldest), min(within.newest, lastTime)
	if low, high := picker.Numbers(); first > last || within.low > high || within.high < low {
		return nil
	}
	values["first"], values["last"] = first, last
	condition += ` AND time >= $first AND time <= $last`
	if id := picker.Filter.RequestID; id != "" {
		condition, values["request_id"] = condition+` AND "request_id" = $request_id`, id
	}
	if picker.Order == logdb.NewestFirst {
		condition += ` ORDER BY time DESC`
	}
	return db.each(ctx, `SELECT "number", "log", "request_id", "partial", `+sourceTags+` FROM "log" WHERE `+condition, values, func(r *row) bool {
		at, source := logdb.Position{Time: r.number("time"), Number: r.number("number")}, r.source()
		if at.Number >= within.low && at.Number <= within.high {
			picker.Offer(&source, logdb.Entry{Position: at, RequestID: r.text("request_id"), Message: r.text("log"), Partial: r.value("partial") == true})
		}
		if picker.Order == logdb.AsArrived { // These are of one source, so their numbers rise.
			_, high := picker.Numbers()
			return at.Number <= high
		}
		first, last := picker.Times()
		return first <= at.Time && at.Time <= last
	})
}

// extent sums up runs of a source: the times and the numbers of their lines, with both ends.
type extent struct {
	oldest, newest, low, high int64
	lines, bytes              int64
}

type extents map[logdb.Source]extent

// add takes runs in the order of their arrival.
func (all extents) add(source logdb.Source, run extent) {
	if e, ok := all[source]; ok {
		run = extent{min(e.oldest, run.oldest), max(e.newest, run.newest), e.low, run.high, e.lines + run.lines, e.bytes + run.bytes}
	}
	all[source] = run
}

// runs yields those that meet a condition, as they arrived.
func (db *DB) runs(ctx context.Context, condition string, values params, next func(logdb.Source, extent) bool) error {
	return db.each(ctx, `SELECT "lines", "bytes", "oldest", "newest", `+sourceTags+` FROM "log_runs" WHERE `+condition, values, func(r *row) bool {
		high, lines := r.number("time"), r.number("lines")
		return next(r.source(), extent{r.number("oldest"), r.number("newest"), high - lines + 1, high, lines, r.number("bytes")})
	})
}
