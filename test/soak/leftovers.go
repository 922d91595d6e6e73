package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// processID has a start time, since a number is used again.
type processID struct {
	pid     int
	started string
}

// statOf has the fields of a process's stat file from its state on, or none if it has gone.
func statOf(pid int) (name string, fields []string) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if open, end := strings.IndexByte(string(text), '('), strings.LastIndexByte(string(text), ')'); end > open {
		return string(text[open+1 : end]), strings.Fields(string(text[end+1:]))
	}
	return "", nil
}

const stateField, parentField, startField = 0, 1, 19

// isRunning is false for a zombie. Reaping an orphan is not the platform's job.
func (id processID) isRunning() bool {
	_, fields := statOf(id.pid)
	return fields != nil && fields[startField] == id.started && fields[stateField] != "Z"
}

func isSandboxHelper(pid int) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // It may have ended.
	return strings.HasSuffix(string(command), "--sandbox-helper\x00")
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // Linux has it.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// noteOffspring records the members' descendants, which a kill would make orphans. It returns the present ones.
func (l *local) noteOffspring() map[processID]string {
	children := map[string][]processID{}
	names := map[processID]string{}
	for _, pid := range allProcesses() {
		if name, fields := statOf(pid); fields != nil {
			id := processID{pid, fields[startField]}
			children[fields[parentField]], names[id] = append(children[fields[parentField]], id), name
		}
	}
	present := map[processID]string{}
	var descend func(pid int)
	descend = func(pid int) {
		for _, child := range children[strconv.Itoa(pid)] {
			present[child], l.offspring[child] = names[child], names[child]
			descend(child.pid)
		}
	}
	for _, m := range l.members {
		descend(m.bundle.Process.Pid)
	}
	return present
}

func (l *local) leftovers() map[check][]string {
	found := map[check][]string{noProcesses: nil, noSockets: nil, noFiles: nil}
	present := l.noteOffspring()
	spared := false // The sandbox keeps one helper waiting for the next instance.
	for id, name := range l.offspring {
		_, isPresent := present[id]
		if isPresent && !spared && isSandboxHelper(id.pid) {
			spared = true
		} else if isPresent || id.isRunning() {
			found[noProcesses] = append(found[noProcesses], fmt.Sprintf("%s (%d)", name, id.pid))
		}
	}
	_ = filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error { // Files may go meanwhile.
		if err == nil && entry.Type() == fs.ModeSocket {
			found[noSockets] = append(found[noSockets], path)
		}
		return nil
	})
	for _, pattern := range []string{"tmp/*", "*/fission-instances/" + environment + "-*", "*/archives/incoming/*"} {
		paths, _ := fs.Glob(os.DirFS(l.dir), pattern) // The patterns are valid.
		found[noFiles] = append(found[noFiles], paths...)
	}
	return found
}
