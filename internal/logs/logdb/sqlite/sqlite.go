// Package sqlite keeps lines in one SQLite file. A row holds many of them, since a row and its
// indexes cost ten times what a line may.
package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/sqlitefile"
)

// formatVersion is kept in the file's user_version. It covers the schema, chunks and sieves.
const formatVersion = 1

const schema = `
CREATE TABLE store (id TEXT NOT NULL);

CREATE TABLE functions (
	id        INTEGER PRIMARY KEY AUTOINCREMENT,
	uid       TEXT NOT NULL,
	namespace TEXT NOT NULL,
	name      TEXT NOT NULL,
	bytes     INTEGER NOT NULL,
	-- The number of the last line that a sieve covers, and what it costs to search those since.
	sieved    INTEGER NOT NULL DEFAULT 0,
	unsieved  INTEGER NOT NULL,
	-- How many lines were removed for size, with the highest time and number among them.
	removed        INTEGER NOT NULL DEFAULT 0,
	removed_time   INTEGER NOT NULL DEFAULT 0,
	removed_number INTEGER NOT NULL DEFAULT 0,
	UNIQUE (uid, namespace, name)
);
CREATE INDEX functions_by_name ON functions (namespace, name);

-- A source outlives its chunks, so that a line that is sent again is still known.
CREATE TABLE sources (
	id        INTEGER PRIMARY KEY AUTOINCREMENT,
	function  INTEGER NOT NULL,
	instance  TEXT NOT NULL,
	container TEXT NOT NULL,
	stream    TEXT NOT NULL,
	oldest    INTEGER NOT NULL,
	newest    INTEGER NOT NULL,
	number    INTEGER NOT NULL,
	chunks    INTEGER NOT NULL,
	UNIQUE (function, instance, container, stream)
);
CREATE INDEX empty_sources ON sources (newest) WHERE chunks = 0;

CREATE TABLE chunks (
	number   INTEGER PRIMARY KEY, -- That of its last line.
	function INTEGER NOT NULL,
	source   INTEGER NOT NULL,
	oldest   INTEGER NOT NULL,
	newest   INTEGER NOT NULL,
	lines    INTEGER NOT NULL,
	data     BLOB NOT NULL
);
CREATE INDEX chunks_by_time ON chunks (function, newest, number, oldest, source);
CREATE INDEX chunks_by_arrival ON chunks (function, number);

-- The request ids of a function's lines with numbers from low to high.
CREATE TABLE sieves (
	function INTEGER NOT NULL,
	low      INTEGER NOT NULL,
	high     INTEGER NOT NULL,
	bits     BLOB NOT NULL,
	UNIQUE (function, high)
);
`

const (
	pageSize = 4096
	// maxJournal is the size at which the write-ahead log is copied into the file. Only then is the disk synced.
	maxJournal = 8 << 20
)

// DB is a logdb.DB. It has one connection, which all take in short turns: with a second, a slow
// reader could make the write-ahead log grow without end.
type DB struct {
	path string
	log  *slog.Logger
	// The size limit is shared between the write-ahead log and the file.
	journalSize, fileSize int64

	// turn guards the rest.
	turn       sync.Mutex
	pool       *sql.DB
	statements map[string]*sql.Stmt
	corrupt    bool
	// copying is the copy that is being made, if one is.
	copying *driver.Backup
}

// New does not touch the file yet.
func New(path string, limits logdb.Limits, log *slog.Logger) *DB {
	journal := min(maxJournal, limits.Size/8)
	return &DB{path: path, log: log, journalSize: journal, fileSize: limits.Size - journal}
}

// Kind implements logdb.DB.
func (*DB) Kind() string { return "SQLite" }

// Open implements logdb.DB. It sets a corrupt file aside, and begins another.
func (db *DB) Open(context.Context) (logdb.State, error) {
	db.turn.Lock()
	defer db.turn.Unlock()
	if !db.corrupt {
		state, err := db.open()
		if err = db.explain(err); !db.corrupt {
			return state, err
		}
	}
	if err := db.setAside(); err != nil {
		return logdb.State{}, db.explain(err)
	}
	state, err := db.open()
	return state, db.explain(err)
}

func (db *DB) open() (state logdb.State, err error) {
	if db.pool == nil {
		if err := db.connect(); err != nil {
			return state, errors.Join(err, db.disconnect())
		}
	}
	return state, db.row("SELECT id, (SELECT coalesce(max(number), 0) FROM sources) FROM store", nil, &state.ID, &state.Head)
}

func (db *DB) connect() error {
	path, err := filepath.Abs(db.path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// SQLite would make the file readable by all. Its journals copy this mode.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if format := sqlitefile.FormatAfterCrash(context.Background(), path); format > formatVersion {
		return errNewer(format)
	}
	// An exclusive lock needs no shared memory, which on a full disk can end the process with a signal.
	pragmas := url.Values{"_pragma": {
		"locking_mode(EXCLUSIVE)", "synchronous(NORMAL)", "temp_store(MEMORY)", "cell_size_check(ON)",
		fmt.Sprintf("wal_autocheckpoint(%d)", db.journalSize/pageSize), fmt.Sprintf("journal_size_limit(%d)", db.journalSize),
	}}
	if db.pool, err = sqlitefile.Open(path, pragmas); err != nil {
		return err
	}
	db.pool.SetMaxOpenConns(1)
	db.statements = map[string]*sql.Stmt{}

	var format int
	if err := db.row("PRAGMA user_version", nil, &format); err != nil || format == formatVersion {
		return err
	}
	if format != 0 {
		return errNewer(format)
	}
	if _, err := db.pool.Exec(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL", pageSize)); err != nil {
		return err
	}
	return db.transact(func() error {
		if _, err := db.pool.Exec(schema + fmt.Sprintf("PRAGMA user_version = %d", formatVersion)); err != nil {
			return err
		}
		return db.exec("INSERT INTO store VALUES (?)", rand.Text())
	})
}

func errNewer(format int) error {
	return &logdb.Error{Reason: "a newer fission-bundle wrote it; run that one, or remove the file",
		Cause: fmt.Errorf("it has format %d, and this one knows formats up to %d", format, formatVersion)}
}

func (db *DB) setAside() error {
	_ = db.disconnect() // A corrupt file may not close cleanly.
	aside := db.path + ".corrupt"
	for _, suffix := range []string{"-wal", ""} {
		if err := os.RemoveAll(aside + suffix); err != nil {
			return err
		}
		if err := os.Rename(db.path+suffix, aside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	db.corrupt = false
	db.log.Warn("the log database was corrupt, so a new one is begun; the old one can be deleted", "old", aside)
	return nil
}

// Close implements logdb.DB.
func (db *DB) Close() error {
	db.turn.Lock()
	defer db.turn.Unlock()
	return db.disconnect()
}

func (db *DB) disconnect() error {
	if db.pool == nil {
		return nil
	}
	_ = db.endCopy() // It cannot outlive the connection. CopyTo finds it gone.
	pool := db.pool
	db.pool, db.statements = nil, nil
	return pool.Close()
}

// explain gives an error its reason, and notes corruption for the next Open.
func (db *DB) explain(err error) error {
	if _, explained := errors.AsType[*logdb.Error](err); err == nil || explained {
		return err
	}
	code := 0
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		code = failure.Code() & 0xff
	}
	reason := "its file cannot be used; the storage role's log says why"
	switch {
	case code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || errors.Is(err, errBadChunk):
		db.corrupt, reason = true, "its file is corrupt, and is being replaced"
	case sqlitefile.Full(err, db.path):
		reason = "its disk is full; free some space, or lower --log-max-size"
	}
	return &logdb.Error{Reason: reason, Cause: fmt.Errorf("%s: %w", db.path, err)}
}
