package sqlite

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"example.com/fission-bundle/internal/sqlitefile"
)

// Copy writes the store at one path, as of one instant, to a new file at another. Its owner's writes
// go on meanwhile.
func Copy(ctx context.Context, from, to string) error {
	from, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	if to, err = filepath.Abs(to); err != nil { // Else a name that begins with file: would be a URI.
		return err
	}
	if err := os.WriteFile(to, nil, 0o600); err != nil { // SQLite would make it readable by all.
		return err
	}
	settings := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)", "synchronous(OFF)"}}
	db, err := sqlitefile.Open(from, settings)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", to)
	return errors.Join(err, db.Close())
}
