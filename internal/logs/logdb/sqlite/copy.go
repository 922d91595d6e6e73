package sqlite

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	driver "modernc.org/sqlite"
)

// pagesPerTurn is how much is copied before others get the connection.
const pagesPerTurn = 256

// CopyTo writes the database into a directory, under its own name. SQLite adds to the copy what is
// written between the turns, so it has every line that was stored when it ends. Only one may run at a time.
func (db *DB) CopyTo(ctx context.Context, dir string) error {
	if _, err := db.Open(ctx); err != nil {
		return err
	}
	path, err := filepath.Abs(filepath.Join(dir, filepath.Base(db.path)))
	if err == nil {
		err = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, nil, 0o600))
	}
	if err == nil {
		err = db.beginCopy(ctx, path)
	}
	for more := true; more && err == nil; {
		more, err = db.copySome(ctx)
	}
	db.turn.Lock()
	defer db.turn.Unlock()
	if ended := db.endCopy(); err == nil {
		return ended
	}
	return err
}

func (db *DB) beginCopy(ctx context.Context, path string) error {
	return db.inTurn(ctx, func() error {
		conn, err := db.pool.Conn(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }() // That only returns it to the pool.
		// The pool has this one connection until it is closed, since none of its statements is interrupted.
		return conn.Raw(func(raw any) (err error) {
			pragmas := url.Values{"_pragma": {"locking_mode(EXCLUSIVE)", "journal_mode(OFF)", "synchronous(OFF)"}}
			db.copying, err = raw.(interface {
				NewBackup(string) (*driver.Backup, error)
			}).NewBackup((&url.URL{Scheme: "file", Path: path, RawQuery: pragmas.Encode()}).String())
			return err
		})
	})
}

// copySome does not explain its errors, since those of the copy say nothing about the database.
func (db *DB) copySome(ctx context.Context) (more bool, err error) {
	db.turn.Lock()
	defer db.turn.Unlock()
	if db.copying == nil {
		return false, errors.New("the log database was closed meanwhile")
	} else if err := ctx.Err(); err != nil {
		return false, err
	}
	return db.copying.Step(pagesPerTurn)
}

// endCopy needs the turn.
func (db *DB) endCopy() error {
	copying := db.copying
	if db.copying = nil; copying == nil {
		return nil
	}
	return copying.Finish()
}
