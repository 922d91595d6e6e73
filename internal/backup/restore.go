package backup

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/fission-bundle/internal/datadir"
)

// Restore unpacks a backup into a directory that is empty or missing. If it fails, the directory is
// as it was. It works within the directory, which may be a mount point, or have a parent that is read-only.
func Restore(from io.Reader, dir datadir.Dir) (header Header, err error) {
	root := filepath.Clean(string(dir))
	if err := requireEmpty(root, ""); err != nil {
		return header, err
	}
	made := missing(root)
	defer func() {
		for _, path := range made {
			if err != nil {
				_ = os.Remove(path) // It stays if someone else has put something in it.
			}
		}
	}()
	if err := os.MkdirAll(root, 0o700); err != nil {
		return header, err
	}
	draft := dir.Restoring()
	if err := os.Mkdir(draft, 0o700); err != nil {
		return header, err
	}
	// From here no bundle can start, but one may just have.
	if err = requireEmpty(root, filepath.Base(draft)); err == nil {
		header, err = read(from, func(entry *tar.Header, content io.Reader) error { return unpack(draft, entry, content) })
	}
	if err == nil {
		err = moveUp(draft)
	}
	return header, errors.Join(err, os.RemoveAll(draft), syncPath(root), syncPath(filepath.Dir(root)))
}

func requireEmpty(dir, except string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name != except && name != "lost+found" {
			return fmt.Errorf("%s is not empty: it has %q; name an empty or a new directory with --data-dir, or move this one away", dir, name)
		}
	}
	return err
}

// missing lists the directories that making dir would make, innermost first.
func missing(dir string) (paths []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		paths = append(paths, dir)
	}
	return paths
}

func unpack(root string, entry *tar.Header, content io.Reader) error {
	path := filepath.Join(root, entry.Name)
	if entry.Typeflag == tar.TypeDir {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// moveUp puts the whole of a directory on disk, and then in its parent.
func moveUp(draft string) error {
	if err := filepath.WalkDir(draft, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return syncPath(path)
	}); err != nil {
		return err
	}
	entries, err := os.ReadDir(draft)
	if err != nil {
		return err
	}
	root := filepath.Dir(draft)
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(draft, entry.Name()), filepath.Join(root, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(root, moved.Name())))
			}
			return err
		}
	}
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // A parent need not be ours to read.
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
