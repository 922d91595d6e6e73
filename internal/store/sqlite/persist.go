package sqlite

import (
	"context"
	"database/sql"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
)

type key struct {
	kind            kinds.Kind
	namespace, name string
}

// persist brings the tables in line with one write.
func persist(ctx context.Context, tx *sql.Tx, at key, next row, written change) error {
	// exec binds ?1, ?2 and ?3 to the key.
	exec := func(query string, more ...any) error {
		_, err := tx.ExecContext(ctx, query, append([]any{at.kind.Name, at.namespace, at.name}, more...)...)
		return err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE counter SET version = ?", written.version); err != nil {
		return err
	}
	if err := exec("DELETE FROM claims WHERE kind = ?1 AND namespace = ?2 AND name = ?3"); err != nil {
		return err
	}
	if next.object == nil {
		return exec("DELETE FROM objects WHERE kind = ?1 AND namespace = ?2 AND name = ?3")
	}
	for _, claim := range kinds.Claims(next.object) {
		if err := acquire(ctx, tx, at, claim); err != nil {
			return err
		}
	}
	return exec("INSERT OR REPLACE INTO objects (kind, namespace, name, edited, json) VALUES (?1, ?2, ?3, ?4, ?5)",
		next.edited, written.json)
}

// acquire gives a claim to an object, or says which other object has it.
func acquire(ctx context.Context, tx *sql.Tx, at key, claim string) error {
	owner := key{kind: at.kind}
	// The update changes nothing; it makes RETURNING give the row that was there.
	err := tx.QueryRowContext(ctx, `
		INSERT INTO claims (kind, claim, namespace, name) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET name = name RETURNING namespace, name`,
		at.kind.Name, claim, at.namespace, at.name).Scan(&owner.namespace, &owner.name)
	if err != nil || owner == at {
		return err
	}
	return store.Claimed(at.kind, owner.namespace, owner.name, claim)
}
