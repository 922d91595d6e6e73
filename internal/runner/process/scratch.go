package process

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/fission-bundle/internal/datadir"
)

const (
	// maxSocketDir leaves room for a socket's name in the 104 bytes that its path can have.
	maxSocketDir    = 80
	socketDirPrefix = "fission-sockets-"
)

// scratch is the directory that holds the built-in environments' files, and those of each process.
type scratch struct {
	dir string
	// sockets is in dir, or if that would be too long, a private directory that dir links to.
	sockets string
}

func newScratch(dir string) (scratch, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return scratch{}, err
	}
	s := scratch{dir: dir}
	if err := s.remove(); err != nil { // A bundle that was killed leaves it behind.
		return s, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return s, err
	}
	// Node.js looks upwards for this file, and must not take the settings of a project further up.
	if err := os.WriteFile(s.manifest(), []byte("{}\n"), 0o600); err != nil {
		return s, err
	}
	if s.sockets = s.socketLink(); len(s.sockets) <= maxSocketDir {
		return s, os.Mkdir(s.sockets, 0o700)
	}
	parent := os.TempDir()
	if len(parent) > maxSocketDir/2 {
		parent = "/tmp"
	}
	if s.sockets, err = os.MkdirTemp(parent, socketDirPrefix); err != nil {
		return s, err
	}
	return s, os.Symlink(s.sockets, s.socketLink())
}

func (s scratch) manifest() string     { return filepath.Join(s.dir, "package.json") }
func (s scratch) socketLink() string   { return filepath.Join(s.dir, "sockets") }
func (s scratch) environments() string { return filepath.Join(s.dir, "environments") }

func (s scratch) remove() error {
	var err error
	if target, _ := os.Readlink(s.socketLink()); strings.HasPrefix(filepath.Base(target), socketDirPrefix) {
		err = os.RemoveAll(target)
	}
	return errors.Join(err, datadir.RemoveTree(s.dir))
}
