// Package sqlite keeps resources in one SQLite file, which one process owns.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"example.com/fission-bundle/internal/sqlitefile"
)

// formatVersion is kept in the file's user_version. It covers the schema, the objects' JSON and
// the text of claims.
const formatVersion = 1

const schema = `
-- One row: the version of the latest write, deletes included.
CREATE TABLE counter (version INTEGER NOT NULL);
INSERT INTO counter VALUES (1);

CREATE TABLE objects (
	kind      TEXT NOT NULL,
	namespace TEXT NOT NULL,
	name      TEXT NOT NULL,
	edited    INTEGER NOT NULL, -- The version of the latest write other than of the status.
	json      BLOB NOT NULL,
	PRIMARY KEY (kind, namespace, name)
);

-- What only one object of a kind may have, and which object has it.
CREATE TABLE claims (
	kind      TEXT NOT NULL,
	claim     TEXT NOT NULL,
	namespace TEXT NOT NULL,
	name      TEXT NOT NULL,
	PRIMARY KEY (kind, claim)
) WITHOUT ROWID;
CREATE INDEX claims_by_owner ON claims (kind, namespace, name);
`

// Store is a store.Backend.
type Store struct {
	path       string
	db         *sql.DB
	statements statements
	history    *history
	// writing is held from the start of a write until it is in the history, so that watches see
	// writes in the order of their versions.
	writing sync.Mutex
}

// Open opens the file at path, creating it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if sqlitefile.Full(err, path) {
		return nil, fmt.Errorf("cannot open the resource store %s: its disk is full; make room there: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open the resource store %s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all. Its journals copy this mode.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	if err := checkFormat(sqlitefile.FormatAfterCrash(ctx, path)); err != nil {
		return nil, err
	}
	// FULL syncs the log at each commit; fullfsync makes that reach the disk on macOS too.
	// Each connection has a cache of its own, which another's write empties, so a large one is waste.
	pragmas := url.Values{"_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "fullfsync(ON)", "cache_size(-256)"}}
	db, err := sqlitefile.Open(path, pragmas)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	s := &Store{path: path, db: db}
	version, err := s.prepare(ctx)
	if err == nil {
		s.statements, err = prepareStatements(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.history = newHistory(version)
	return s, nil
}

// prepare brings the file to the current format, and returns the version of its latest write.
func (s *Store) prepare(ctx context.Context) (version int64, err error) {
	var format int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err != nil {
		return 0, err
	}
	if err := checkFormat(format); err != nil {
		return 0, err
	}
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return 0, err
	}
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if format == 0 {
			if _, err := tx.ExecContext(ctx, schema+fmt.Sprintf("PRAGMA user_version = %d", formatVersion)); err != nil {
				return err
			}
		}
		for _, x := range indexes() {
			if _, err := tx.ExecContext(ctx, x.definition()); err != nil {
				return err
			}
		}
		return tx.QueryRowContext(ctx, "SELECT version FROM counter").Scan(&version)
	})
	return version, err
}

func checkFormat(format int) error {
	if format > formatVersion {
		return fmt.Errorf("it has format %d, and this fission-bundle knows formats up to %d; run a newer one", format, formatVersion)
	}
	return nil
}

// Close closes the file. Watches end with their contexts.
func (s *Store) Close() error { return s.db.Close() }

// transact commits what work does, unless it fails.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // Does nothing after a commit.
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
