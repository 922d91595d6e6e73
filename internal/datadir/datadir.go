// Package datadir knows what lies where in a data directory.
package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/fission-bundle/internal/tokens"
)

// Dir is the path of a data directory.
type Dir string

// Default is the data directory of a user who names none, or empty if they have no home.
func Default(getenv func(string) string) Dir {
	if base := getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return Dir(filepath.Join(base, "fission-bundle"))
	}
	if home := getenv("HOME"); home != "" {
		return Dir(filepath.Join(home, ".local", "share", "fission-bundle"))
	}
	return ""
}

func (d Dir) file(name string) string { return filepath.Join(string(d), name) }

// Database is the path of the resource store.
func (d Dir) Database() string { return d.file("resources.db") }

// Scratch is the directory of running instances. It is emptied at each start, so its name is one
// that nothing else of the user's will have.
func (d Dir) Scratch() string { return d.file("fission-instances") }

// Workshop is Scratch for builds.
func (d Dir) Workshop() string { return d.file("fission-builds") }

// Cache holds what is kept only to save time. It can be removed while the bundle is stopped.
func (d Dir) Cache() string { return d.file("fission-cache") }

// Archives is the directory of the storage role.
func (d Dir) Archives() string { return d.file("archives") }

// Queues is the directory of the storage role's message broker.
func (d Dir) Queues() string { return d.file("queues") }

// Logs is the directory of the storage role's log store.
func (d Dir) Logs() string { return d.file("logs") }

// LockLogs makes this process the owner of that directory.
func (d Dir) LockLogs() (unlock func(), err error) { return d.lock("logs.lock") }

// LockQueues makes this process the owner of that directory.
func (d Dir) LockQueues() (unlock func(), err error) { return d.lock("queues.lock") }

// LockArchives makes this process the owner of the archives.
func (d Dir) LockArchives() (unlock func(), err error) { return d.lock("archives.lock") }

// LockWorkshop makes this process the owner of the directory for builds.
func (d Dir) LockWorkshop() (unlock func(), err error) { return d.lock("builds.lock") }

// LockStore makes this process the owner of the store, the tokens and connection.json.
func (d Dir) LockStore() (unlock func(), err error) { return d.lock("store.lock") }

// LockScratch makes this process the owner of the scratch directory.
func (d Dir) LockScratch() (unlock func(), err error) { return d.lock("instances.lock") }

// lock creates the directory if need be. The kernel releases the lock however the process ends.
func (d Dir) lock(name string) (unlock func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w; name another with --data-dir", err)
	}
	if err := d.admit(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(d.file(name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory: %w; name another with --data-dir", err)
	}
	unlock = func() { _ = file.Close() }
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		unlock()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("the data directory %s is in use by another fission-bundle; stop that one, or name another with --data-dir", d)
		}
		return nil, fmt.Errorf("cannot lock the data directory %s: %w", d, err)
	}
	return unlock, nil
}

// AdminTokenFile is the path of the users' credential. It is made on first use.
func (d Dir) AdminTokenFile() (string, error) { return d.tokenFile("admin-token") }

// RoleTokenFile is the path of the credential that roles use among themselves. It is made on first use.
func (d Dir) RoleTokenFile() (string, error) { return d.tokenFile("role-token") }

// RoleToken is the current token of that file.
func (d Dir) RoleToken() (string, error) {
	path, err := d.RoleTokenFile()
	if err != nil {
		return "", err
	}
	return ReadToken(path)
}

func (d Dir) tokenFile(name string) (string, error) {
	_, err := os.Stat(d.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = d.replace(name, []byte(rand.Text()+"\n"))
	}
	return d.file(name), err
}

// ReadToken returns the current token of a file.
func ReadToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read a token: %w", err)
	}
	all, err := tokens.Parse(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return all[0], nil
}

// replace writes a private file so that a reader, or a crash, finds it whole or not at all.
func (d Dir) replace(name string, data []byte) error {
	draft := d.file(name + ".new")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, d.file(name))
}
