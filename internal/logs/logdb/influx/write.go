package influx

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"example.com/fission-bundle/internal/logs/logdb"
)

// What a line and a run count against the size limit, besides their text.
const (
	lineOverhead = 16
	runOverhead  = 32
)

// Newest implements logdb.DB.
func (db *DB) Newest(ctx context.Context, source logdb.Source) (newest int64, err error) {
	const last = ` WHERE ` + isSource + ` ORDER BY time DESC LIMIT 1`
	err = db.each(ctx, `SELECT "number" FROM "log"`+last+`; SELECT "number" FROM "log_removals"`+last, ofSource(source), func(r *row) bool {
		newest = max(newest, r.number("time"))
		return true
	})
	return newest, err
}

// Write implements logdb.DB. A request is atomic only within a shard, which spans whole hours. So
// log_runs goes first, and then each hour's lines in turn: wherever that is cut off, no line lacks
// its run, or the lines before it.
func (db *DB) Write(ctx context.Context, runs []logdb.Run) error {
	var index []byte
	hours := map[int64][]byte{}
	for _, run := range runs {
		key, bytes := seriesKey("log", run.Source), int64(runOverhead)
		for _, e := range run.Entries {
			hour := e.Time / int64(time.Hour)
			hours[hour] = appendLine(append(hours[hour], key...), e)
			bytes += int64(len(e.Message) + len(e.RequestID) + lineOverhead)
		}
		last := run.Entries[len(run.Entries)-1]
		index = appendNumber(append(index, seriesKey("log_runs", run.Source)...), " lines=", int64(len(run.Entries)))
		index = appendNumber(index, ",bytes=", bytes)
		index = appendNumber(index, ",oldest=", run.Entries[0].Time)
		index = appendTime(appendNumber(index, ",newest=", last.Time), last.Number)
		db.grow(run.Function, bytes)
	}
	db.unsettled = [][]byte{index}
	for _, hour := range slices.Sorted(maps.Keys(hours)) {
		db.unsettled = append(db.unsettled, hours[hour])
	}
	return db.settle(ctx)
}

func appendLine(point []byte, e logdb.Entry) []byte {
	point = appendText(point, " log=", e.Message)
	if e.RequestID != "" {
		point = appendText(point, ",request_id=", e.RequestID)
	}
	if e.Partial {
		point = append(point, ",partial=true"...)
	}
	return appendTime(appendNumber(point, ",number=", e.Number), e.Time)
}

// settle sends what is left of a write. It keeps that after a failure that leaves the outcome open.
func (db *DB) settle(ctx context.Context) error {
	for ; len(db.unsettled) > 0; db.unsettled = db.unsettled[1:] {
		if err := db.write(ctx, db.unsettled[0]); err != nil {
			if errors.Is(err, errRefused) {
				db.unsettled = nil
			}
			return err
		}
	}
	db.unsettled = nil
	return nil
}
