// Package sqlitefile holds what the platform's SQLite databases share.
package sqlitefile

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"example.com/fission-bundle/internal/datadir"
)

// Open returns the pool of the file at an absolute path. It connects on first use.
func Open(path string, settings url.Values) (*sql.DB, error) {
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
}

// FormatAfterCrash returns the user_version of a file that has a write-ahead log left, and otherwise 0.
// A connection that may write would move that log into the file as it closed, even to refuse it.
func FormatAfterCrash(ctx context.Context, path string) (format int) {
	if log, err := os.Stat(path + "-wal"); err != nil || log.Size() == 0 {
		return 0
	}
	db, err := Open(path, url.Values{"mode": {"ro"}})
	if err != nil {
		return 0
	}
	defer func() { _ = db.Close() }()                                // It was only read.
	_ = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format) // The opening that follows says what is wrong.
	return format
}

// Full reports whether an error came of the file's disk being full. SQLite calls some of those errors of input or output.
func Full(err error, path string) bool {
	failure, ofSQLite := errors.AsType[*driver.Error](err)
	return datadir.Full(err) || ofSQLite && failure.Code()&0xff == codes.SQLITE_IOERR && datadir.LacksRoom(path)
}
