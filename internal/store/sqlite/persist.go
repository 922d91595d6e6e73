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
func (s statements) persist(ctx context.Context, tx *sql.Tx, at key, next row, written change) error {
	// exec binds the first three parameters to the key.
	exec := func(statement *sql.Stmt, more ...any) error {
		_, err := tx.StmtContext(ctx, statement).ExecContext(ctx, append([]any{at.kind.Name, at.namespace, at.name}, more...)...)
		return err
	}
	if _, err := tx.StmtContext(ctx, s.count).ExecContext(ctx, written.version); err != nil {
		return err
	}
	if err := exec(s.unclaim); err != nil {
		return err
	}
	if next.object == nil {
		return exec(s.remove)
	}
	for _, claim := range kinds.Claims(next.object) {
		if err := s.acquire(ctx, tx, at, claim); err != nil {
			return err
		}
	}
	return exec(s.put, next.edited, written.json)
}

// acquire gives a claim to an object, or says which other object has it.
func (s statements) acquire(ctx context.Context, tx *sql.Tx, at key, claim string) error {
	owner := key{kind: at.kind}
	err := tx.StmtContext(ctx, s.claim).QueryRowContext(ctx, at.kind.Name, claim, at.namespace, at.name).Scan(&owner.namespace, &owner.name)
	if err != nil || owner == at {
		return err
	}
	return store.Claimed(at.kind, owner.namespace, owner.name, claim)
}
