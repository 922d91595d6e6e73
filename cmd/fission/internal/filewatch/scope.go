package filewatch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// mostLinks ends a circle of symbolic links.
const mostLinks = 40

// A scope keeps the kernel's watches on the directories that matter. Files are never watched themselves, since
// editors replace them. The maps' keys are absolute paths that lead through no link.
type scope struct {
	notifier *fsnotify.Watcher
	roots    []root
	ignore   func(string) bool

	watched map[string]fs.FileInfo
	trees   map[string]string // directories whose every entry matters, with the caller's names for them
	entries map[string]bool   // entries that matter in other directories
}

type root struct{ given, absolute string }

func newScope(notifier *fsnotify.Watcher, paths []string, ignore func(string) bool) (*scope, error) {
	s := &scope{notifier: notifier, ignore: ignore}
	if ignore == nil {
		s.ignore = func(string) bool { return false }
	}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, explain(err)
		}
		s.roots = append(s.roots, root{path, absolute})
	}
	return s, s.refresh()
}

// covers reports whether an event at the path matters.
func (s *scope) covers(path string) bool {
	if s.entries[path] || s.watched[path] != nil {
		return true
	}
	given, ok := s.trees[filepath.Dir(path)]
	return ok && !s.ignore(filepath.Join(given, filepath.Base(path)))
}

// refresh makes the watches fit what is on disk.
func (s *scope) refresh() error {
	// A watch stays with a directory that moves, and has to go before one under the new name can be added.
	before := s.watched
	for dir, was := range before {
		if now, err := os.Lstat(dir); err != nil || !os.SameFile(was, now) {
			_ = s.notifier.Remove(dir)
		}
	}
	s.watched, s.trees, s.entries = map[string]fs.FileInfo{}, map[string]string{}, map[string]bool{}
	for _, root := range s.roots {
		if err := s.follow(root.absolute, root.given); err != nil {
			return err
		}
	}
	for dir := range before {
		if s.watched[dir] == nil {
			_ = s.notifier.Remove(dir)
		}
	}
	return nil
}

// follow watches a path, each link from there on, and the tree at the end if there is one.
func (s *scope) follow(path, given string) error {
	for range mostLinks {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return s.await(path, given)
		}
		path = filepath.Join(dir, filepath.Base(path))
		s.entries[path] = true
		if err := s.watch(dir); err != nil {
			return err
		}
		target, err := os.Readlink(path)
		if err != nil {
			return s.descend(path, given)
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return nil
}

// await watches for the first missing directory on the way to a path.
func (s *scope) await(path, given string) error {
	for missing := filepath.Dir(path); missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(missing))
		if err != nil {
			continue
		}
		s.entries[filepath.Join(dir, filepath.Base(missing))] = true
		if err := s.watch(dir); err != nil {
			return err
		}
		if _, err := filepath.EvalSymlinks(missing); err == nil {
			return s.follow(path, given) // it came before the watch did
		}
		break
	}
	return nil
}

func (s *scope) descend(dir, given string) error {
	if _, seen := s.trees[dir]; seen {
		return nil
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // its parent's watch tells when it becomes a directory
	}
	s.trees[dir] = given
	if err := s.watch(dir); err != nil {
		return err
	}
	// Whoever reads the files reports a directory that cannot be read.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path, name := filepath.Join(dir, entry.Name()), filepath.Join(given, entry.Name())
		var err error
		switch {
		case entry.IsDir() && !s.ignore(name):
			err = s.descend(path, name)
		case entry.Type() == fs.ModeSymlink && !s.ignore(name):
			err = s.follow(path, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scope) watch(dir string) error {
	if s.watched[dir] != nil {
		return nil
	}
	info, err := os.Lstat(dir)
	if err == nil {
		err = s.notifier.Add(dir)
	}
	switch {
	case err == nil:
		s.watched[dir] = info
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR):
		return explain(err)
	}
	return nil
}
