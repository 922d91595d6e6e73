package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// statements are those that every write runs. Parsing them would take as long as running them.
type statements struct {
	read, count, put, remove, claim, unclaim *sql.Stmt
}

func prepareStatements(ctx context.Context, db *sql.DB) (s statements, failures error) {
	prepare := func(query string) *sql.Stmt {
		statement, err := db.PrepareContext(ctx, query)
		failures = errors.Join(failures, err)
		return statement
	}
	const byKey = " WHERE kind = ? AND namespace = ? AND name = ?"
	s = statements{
		read:    prepare("SELECT edited, json FROM objects" + byKey),
		count:   prepare("UPDATE counter SET version = ?"),
		remove:  prepare("DELETE FROM objects" + byKey),
		unclaim: prepare("DELETE FROM claims" + byKey),
		put: prepare(`INSERT INTO objects (kind, namespace, name, edited, json) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET edited = excluded.edited, json = excluded.json`),
		// The update changes nothing; it makes RETURNING give the row that was there.
		claim: prepare(`INSERT INTO claims (kind, claim, namespace, name) VALUES (?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET name = name RETURNING namespace, name`),
	}
	return s, failures
}
