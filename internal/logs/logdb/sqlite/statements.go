package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// inTurn runs work, which must be short, with the connection to itself. The other methods of this
// file are for such work. They take no context, which would cost a goroutine for each statement.
func (db *DB) inTurn(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	db.turn.Lock()
	defer db.turn.Unlock()
	if db.pool == nil {
		return db.explain(errors.New("it is not open"))
	}
	return db.explain(work())
}

// transact commits what work does, unless it fails.
func (db *DB) transact(work func() error) error {
	err := db.exec("BEGIN")
	if err == nil {
		err = work()
	}
	if err == nil {
		err = db.exec("COMMIT")
	}
	if err != nil {
		_ = db.exec("ROLLBACK") // After some errors SQLite has done it.
	}
	return err
}

func (db *DB) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := db.statements[query]; ok {
		return statement, nil
	}
	statement, err := db.pool.Prepare(query)
	if err == nil {
		db.statements[query] = statement
	}
	return statement, err
}

func (db *DB) exec(query string, values ...any) error {
	statement, err := db.prepared(query)
	if err == nil {
		_, err = statement.Exec(values...)
	}
	return err
}

// row leaves its targets alone if there is no row.
func (db *DB) row(query string, values []any, into ...any) error {
	return db.rows(query, values, into, func() bool { return true })
}

// rows scans each row into the targets, and then calls next, until that returns false. next must
// not run a statement.
func (db *DB) rows(query string, values, into []any, next func() bool) error {
	statement, err := db.prepared(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(values...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(into...); err == nil && !next() {
			break
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}
