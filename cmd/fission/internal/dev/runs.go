package dev

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/fission-bundle/internal/datadir"
)

// The labels on all that a run makes.
const (
	homeLabel = "fission.io/dev-home"
	runLabel  = "fission.io/dev-run"
)

// A runDir stands for one run of the command, which holds a lock on it. The kernel releases that however the
// run ends, so later runs can tell what a killed one has left from what a live one is using.
type runDir struct {
	// home holds the directories of this user's runs, and the cache of their private platforms.
	home string
	// homeID tells those runs from the ones of other users and machines.
	homeID, id string
	// passing is set if home is made for this run alone.
	passing bool
	lock    *os.File
}

func beginRun(getenv func(string) string) (r *runDir, err error) {
	r = &runDir{id: randomID()}
	if cache := getenv("XDG_CACHE_HOME"); filepath.IsAbs(cache) {
		r.home = filepath.Join(cache, "fission-dev")
	} else if _, err := os.Stat(getenv("HOME")); err == nil && filepath.IsAbs(getenv("HOME")) {
		r.home = filepath.Join(getenv("HOME"), ".cache", "fission-dev")
	}
	if r.home != "" && r.begin() == nil {
		return r, nil
	}
	if r.home, err = os.MkdirTemp("", "fission-dev-"); err == nil {
		r.passing, err = true, r.begin()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a directory to work in: %w; set XDG_CACHE_HOME to one that can be written", err)
	}
	return r, nil
}

func (r *runDir) begin() error {
	if err := errors.Join(os.MkdirAll(r.runs(), 0o700), os.MkdirAll(r.cache(), 0o700)); err != nil {
		return err
	}
	// Runs begin one at a time, since each has its directory a moment before the lock on it.
	turn, err := lock(r.runs(), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer func() { _ = turn.Close() }() // Nothing was written to it.
	idFile := filepath.Join(r.home, "id")
	if r.homeID, err = datadir.ReadToken(idFile); err != nil {
		r.homeID = randomID()
		if err := os.WriteFile(idFile, []byte(r.homeID+"\n"), 0o600); err != nil {
			return err
		}
	}
	earlier, _ := os.ReadDir(r.runs()) // What cannot be removed now is left to the next run.
	for _, entry := range earlier {
		if r.hasEnded(entry.Name()) {
			_ = datadir.RemoveTree(filepath.Join(r.runs(), entry.Name()))
		}
	}
	if err := os.Mkdir(r.path(), 0o700); err != nil {
		return err
	}
	r.lock, err = lock(r.path(), syscall.LOCK_EX)
	return err
}

func (r *runDir) runs() string  { return filepath.Join(r.home, "runs") }
func (r *runDir) cache() string { return filepath.Join(r.home, "cache") }
func (r *runDir) path() string  { return filepath.Join(r.runs(), r.id) }

func (r *runDir) labels() map[string]string {
	return map[string]string{homeLabel: r.homeID, runLabel: r.id}
}

// hasEnded reports whether a run with this home is certainly over.
func (r *runDir) hasEnded(id string) bool {
	held, err := lock(filepath.Join(r.runs(), id), syscall.LOCK_SH|syscall.LOCK_NB)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return held.Close() == nil
}

func (r *runDir) end() error {
	defer func() { _ = r.lock.Close() }() // Nothing was written to it.
	if r.passing {
		return datadir.RemoveTree(r.home)
	}
	return datadir.RemoveTree(r.path())
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func randomID() string { return strings.ToLower(rand.Text()[:12]) }
