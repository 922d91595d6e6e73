package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

const (
	// Format is the version of the directory as a whole. It rises with the layout, and with the format
	// of anything in it, so that an older release stops before it has opened a file.
	Format = 1
	// FormatFile holds it, as a number and a newline.
	FormatFile = "format"
)

// Restoring is where a restore unpacks. While it exists, the directory is not whole.
func (d Dir) Restoring() string { return d.file("fission-restoring") }

// Staging holds the copies that a backup is made from. It is emptied after each, and at each start.
func (d Dir) Staging() string { return d.file("fission-backup") }

// admit refuses a directory that this release must not touch, and marks one that has no format yet.
func (d Dir) admit() error {
	if _, err := os.Lstat(d.Restoring()); err == nil {
		return fmt.Errorf("a restore into the data directory %s has not finished; wait for it, or if it was killed, empty the directory and restore again", d)
	}
	text, err := os.ReadFile(d.file(FormatFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = d.markFormat()
	} else if err == nil {
		return d.checkFormat(strings.TrimSpace(string(text)))
	}
	if err != nil {
		return fmt.Errorf("cannot use the data directory: %w; name another with --data-dir", err)
	}
	return nil
}

func (d Dir) checkFormat(text string) error {
	switch format, err := strconv.Atoi(text); {
	case err != nil || format < 1:
		return fmt.Errorf("%s must hold the version of the data directory's format, and holds %.20q; restore a backup, or name another directory with --data-dir",
			d.file(FormatFile), text)
	case format > Format:
		return fmt.Errorf("the data directory %s has format %d, and this fission-bundle knows formats up to %d; run a newer one, or restore a backup from before the upgrade",
			d, format, Format)
	}
	return nil
}

// markFormat needs no lock: the roles that share a new directory all write the same.
func (d Dir) markFormat() error {
	draft, err := os.CreateTemp(string(d), FormatFile+".new")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(draft, Format)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), d.file(FormatFile))
}
