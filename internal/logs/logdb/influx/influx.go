// Package influx keeps lines in InfluxDB 1.x, under the names that Fission used.
//
// The measurement log has a point for each line. InfluxDB finds points only by their tags and times,
// and has no transactions, so three more go with it:
//
//   - log_runs has a point for each run that was written, whose time is the number of its last line.
//     It gives the order of arrival, and the size of each function.
//   - log_removals has a point for each removal from a source, at the time of the last line removed.
//   - log_store has the version of all this, and the id.
package influx

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"example.com/fission-bundle/internal/logs/logdb"
)

// formatVersion covers the measurements, their tags and their fields.
const formatVersion = 1

// DB is a logdb.DB.
type DB struct {
	*client
	limits logdb.Limits

	// The rest is for the methods that are called one at a time.
	id string
	// sizes has the bytes of each function's runs, and size their sum.
	sizes map[logdb.Function]int64
	size  int64
	// unsettled has the requests of a write that failed, from the one that may have arrived.
	unsettled [][]byte
	// expired is the time before which lines were last removed.
	expired int64
}

// New does not call the server yet.
func New(config Config, limits logdb.Limits) (*DB, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	return &DB{client: client, limits: limits}, nil
}

// Kind implements logdb.DB.
func (*DB) Kind() string { return "InfluxDB" }

// Close implements logdb.DB.
func (db *DB) Close() error {
	db.http.CloseIdleConnections()
	return nil
}

// Open implements logdb.DB.
func (db *DB) Open(ctx context.Context) (state logdb.State, err error) {
	if err := db.identify(ctx); err != nil {
		return state, err
	}
	// Were the lines given new numbers instead, the first request could still arrive and overwrite those.
	if err := db.settle(ctx); err != nil && db.unsettled != nil {
		return state, err
	}
	state.ID = db.id
	// A source's last run goes only after a removal has taken note of its number.
	if err := db.each(ctx, `SELECT last("lines") FROM "log_runs"; SELECT max("number") FROM "log_removals"`, nil, func(r *row) bool {
		state.Head = max(state.Head, r.number("max"))
		if r.number("last") > 0 {
			state.Head = max(state.Head, r.number("time"))
		}
		return true
	}); err != nil {
		return state, err
	}
	return state, db.measure(ctx)
}

// identify finds the id, or gives one to a new database.
func (db *DB) identify(ctx context.Context) error {
	var format int64
	id := rand.Text()
	err := db.each(ctx, `SELECT "format", "id" FROM "log_store" ORDER BY time DESC LIMIT 1`, nil, func(r *row) bool {
		format, id = r.number("format"), r.text("id")
		return true
	})
	if errors.Is(err, errNoDatabase) {
		// Short shards, because a removal rewrites the files of those that it touches.
		err = db.exec(ctx, `CREATE DATABASE "`+database+`" WITH SHARD DURATION 1d NAME "autogen"`, nil)
	}
	if err != nil {
		return err
	}
	if format > formatVersion {
		return &logdb.Error{Reason: "a newer fission-bundle wrote it; run that one, or drop the database " + database,
			Cause: fmt.Errorf("it has format %d, and this one knows formats up to %d", format, formatVersion)}
	}
	db.id = id
	return db.mark(ctx)
}

// mark writes the version and the id. That is repeated, since a retention policy would remove them.
func (db *DB) mark(ctx context.Context) error {
	point := appendNumber([]byte("log_store"), " format=", formatVersion)
	point = appendText(point, ",id=", db.id)
	return db.write(ctx, appendTime(point, time.Now().Truncate(time.Hour).UnixNano()))
}
