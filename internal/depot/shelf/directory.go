package shelf

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/fission-bundle/internal/depot"
)

type directory struct{ root string }

// Directory returns the shelf in a directory, which it creates if need be. The files that are put
// on it must be on the same file system.
func Directory(root string) (Shelf, error) {
	d := directory{filepath.Clean(root)}
	if err := os.MkdirAll(d.path(""), 0o700); err != nil {
		return nil, err
	}
	// The folders' own entries must outlast a crash too.
	return d, errors.Join(syncDir(filepath.Dir(d.path(""))), syncDir(d.root), syncDir(filepath.Dir(d.root)))
}

func (d directory) String() string { return "directory " + d.root }

func (d directory) path(id string) string { return filepath.Join(d.root, Folder, id) }

func (d directory) Put(_ context.Context, id string, file *os.File) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), d.path(id)); err != nil {
		return err
	}
	return syncDir(d.path(""))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (d directory) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	file, err := os.Open(d.path(id))
	if err != nil {
		return nil, 0, cmp.Or(d.Check(ctx), err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

func (d directory) Stat(ctx context.Context, id string) (depot.Entry, error) {
	info, err := os.Stat(d.path(id))
	if err != nil {
		return depot.Entry{}, cmp.Or(d.Check(ctx), err)
	}
	return depot.Entry{ID: id, Size: info.Size(), Stored: info.ModTime()}, nil
}

func (d directory) List(ctx context.Context) ([]depot.Entry, error) {
	files, err := os.ReadDir(d.path(""))
	if err != nil {
		return nil, err
	}
	entries := []depot.Entry{}
	for _, file := range files {
		if !depot.IsID(file.Name()) {
			continue
		}
		if entry, err := d.Stat(ctx, file.Name()); err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return entries, nil
}

func (d directory) Remove(_ context.Context, id string) error {
	if err := os.Remove(d.path(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d directory) Check(context.Context) error {
	_, err := os.Stat(d.path(""))
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the directory has been removed; restart the storage role")
	}
	return err
}
