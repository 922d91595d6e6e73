package influx

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/fission-bundle/internal/logs/logdb"
)

// LeastSize is the lowest size limit that is safe with InfluxDB's defaults. It empties its
// write-ahead log when its cache has 25 MB, which the removals for a low limit can prevent.
const LeastSize = 64 << 20

// A DELETE makes InfluxDB rewrite files, so each does a fair share of the limit.
const (
	sizeShare = 16
	ageShare  = 24
	// These bound how long one step of Trim keeps writers waiting.
	runsPerStep, sourcesPerStep = 20_000, 32
)

// measure counts the size of each function afresh.
func (db *DB) measure(ctx context.Context) error {
	db.sizes, db.size = map[logdb.Function]int64{}, 0
	return db.each(ctx, `SELECT sum("bytes") FROM "log_runs" GROUP BY "funcuid", "namespace", "funcname"`, nil, func(r *row) bool {
		db.grow(r.function(), r.number("sum"))
		return true
	})
}

func (db *DB) grow(function logdb.Function, bytes int64) {
	db.size += bytes
	if db.sizes[function] += bytes; db.sizes[function] <= 0 {
		delete(db.sizes, function)
	}
}

// Trim implements logdb.DB. The size is that of the lines: InfluxDB's files are its own affair.
func (db *DB) Trim(ctx context.Context) (size, removed int64, err error) {
	for db.size > db.limits.Size {
		largest := slices.MaxFunc(slices.Collect(maps.Keys(db.sizes)), func(a, b logdb.Function) int { return cmp.Compare(db.sizes[a], db.sizes[b]) })
		// No more than half of it, unless that is needed: it may be the largest by little.
		lines, err := db.trim(ctx, largest, db.size-db.limits.Size+min(db.limits.Size/sizeShare, db.sizes[largest]/2))
		if removed += lines; err != nil {
			return db.size, removed, err
		}
	}
	return db.size, removed, nil
}

// trim removes a function's first runs, until they have that many bytes or the step is up.
func (db *DB) trim(ctx context.Context, function logdb.Function, bytes int64) (lines int64, err error) {
	doomed, count := extents{}, 0
	if err := db.runs(ctx, isFunction, ofFunction(function), func(source logdb.Source, run extent) bool {
		doomed.add(source, run)
		bytes, count = bytes-run.bytes, count+1
		return bytes > 0 && count < runsPerStep && len(doomed) < sourcesPerStep
	}); err != nil {
		return 0, err
	}
	if count == 0 { // Someone else has removed them.
		db.grow(function, -db.sizes[function])
	}
	for source, e := range doomed {
		note := appendNumber(seriesKey("log_removals", source), " lines=", e.lines)
		note = appendNumber(appendNumber(note, ",number=", e.high), ",newest=", e.newest)
		if err := db.write(ctx, appendTime(note, e.newest)); err != nil {
			return lines, err
		}
		values := ofSource(source)
		values["newest"], values["high"] = e.newest, e.high
		if err := db.exec(ctx, `DELETE FROM "log" WHERE `+isSource+` AND time <= $newest; DELETE FROM "log_runs" WHERE `+isSource+` AND time <= $high`, values); err != nil {
			return lines, err
		}
		db.grow(function, -e.bytes)
		lines += e.lines
	}
	return lines, nil
}

// Expire implements logdb.DB. A retention policy would do, but only an administrator may change
// one, and its duration cannot be bound.
func (db *DB) Expire(ctx context.Context, before int64) (more bool, err error) {
	if err := db.mark(ctx); err != nil || before-db.expired < int64(db.limits.Age/ageShare) {
		return false, err
	}
	const old = ` WHERE ` + ours + ` AND time < $before`
	if err := db.exec(ctx, `DELETE FROM "log"`+old+`; DELETE FROM "log_runs"`+old+`; DELETE FROM "log_removals"`+old, params{"before": before}); err != nil {
		return false, err
	}
	db.expired = before
	return false, db.measure(ctx)
}
