package datadir

import (
	"errors"
	"io/fs"
	"os"
)

// CopyIdentity gives another directory this one's format, and the credentials that it has.
func (d Dir) CopyIdentity(to Dir) error {
	for _, name := range []string{FormatFile, "admin-token", "role-token"} {
		content, err := os.ReadFile(d.file(name))
		if errors.Is(err, fs.ErrNotExist) { // A flag has named another file.
			continue
		} else if err != nil {
			return err
		}
		if err := os.WriteFile(to.file(name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
