package process

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
)

// memo is a file that keeps a tool's description of itself for the next bundle, whose first request
// would otherwise wait for the tool to start twice. The empty memo keeps nothing.
type memo string

func memoIn(cache, tool string) memo {
	if cache == "" {
		return ""
	}
	return memo(filepath.Join(cache, tool+".json"))
}

// memoEntry holds for as long as the program is the same file.
type memoEntry struct {
	Format  int
	Program stamp
	Found   installation
}

const memoFormat = 1

type stamp struct {
	Path           string
	Size, Modified int64
}

// stampOf is zero for a program that is not found.
func stampOf(program string) (s stamp) {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if info, statErr := os.Stat(path); err == nil && statErr == nil {
		s = stamp{path, info.Size(), info.ModTime().UnixNano()}
	}
	return s
}

func (m memo) recall(program stamp) (installation, bool) {
	var entry memoEntry
	text, err := os.ReadFile(string(m))
	valid := err == nil && json.Unmarshal(text, &entry) == nil && entry.Format == memoFormat && entry.Program == program && entry.Found.Path != ""
	return entry.Found, valid
}

// keep passes over a shim, which may choose another version at any time. A failure only costs time.
func (m memo) keep(program stamp, found installation) {
	if m == "" || program.Path != found.Path {
		return
	}
	if text, err := json.Marshal(memoEntry{memoFormat, program, found}); err == nil && os.MkdirAll(filepath.Dir(string(m)), 0o700) == nil {
		_ = os.WriteFile(string(m), text, 0o600)
	}
}

func (m memo) discard() { _ = os.Remove(string(m)) } // There may be none.
