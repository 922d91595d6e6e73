package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// restriction denies a thread, and what it starts, all files but those of a view, and where the
// kernel can, signals to other processes. Landlock always denies their memory and variables.
type restriction struct {
	ruleset int
	flags   uint32
	// kept are the capabilities that the thread needs.
	kept uint32
}

func restrictTo(v view) error {
	r, err := newRestriction(v)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(r.ruleset) }()
	if err := dropPrivileges(r.kept); err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(r.ruleset, r.flags))
}

func newRestriction(v view) (r restriction, err error) {
	switch version, err := ll.LandlockGetABIVersion(); {
	case err != nil:
		return r, errors.New("it is not in this kernel, or not enabled")
	case version < 2:
		return r, errors.New("before Linux 5.19 it lets no file move between directories")
	}
	rules := []landlock.Rule{
		landlock.RODirs("/proc").IgnoreIfMissing(),
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
		// Semaphores and shared memory need it. All share it, so it may not be listed.
		landlock.PathAccess(ll.AccessFSReadFile|ll.AccessFSWriteFile|ll.AccessFSTruncate|ll.AccessFSMakeReg|ll.AccessFSRemoveFile, "/dev/shm").IgnoreIfMissing(),
	}
	var hidden []string
	for _, l := range v.Layers {
		if l.hides() {
			hidden = append(hidden, l.At)
		}
	}
	for _, l := range v.Layers {
		if !l.hides() {
			rules = append(rules, allow(l.From, l.Writable, hidden)...)
		}
	}
	config := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: ll.ScopeSignal}
	if r.ruleset, r.flags, err = config.BestEffort().NewRulesetFD(rules...); err == nil {
		r.kept, err = capabilitiesToReach(v)
	}
	return r, err
}

// allow returns the rules for a path. A rule has no exceptions, so a directory that holds something
// hidden gets one for each of its other entries, and cannot itself be listed.
func allow(path string, writable bool, hidden []string) (rules []landlock.Rule) {
	if slices.ContainsFunc(hidden, func(h string) bool { return h != path && Holds(path, h) }) {
		entries, _ := os.ReadDir(path) // What cannot be listed stays denied.
		for _, entry := range entries {
			if inner := filepath.Join(path, entry.Name()); entry.Type() != fs.ModeSymlink && !slices.Contains(hidden, inner) {
				rules = append(rules, allow(inner, writable, hidden)...)
			}
		}
		return rules
	}
	var rule landlock.FSRule
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil
	case info.IsDir() && writable:
		rule = landlock.RWDirs(path).WithRefer()
	case info.IsDir():
		rule = landlock.RODirs(path)
	case writable:
		rule = landlock.RWFiles(path)
	default:
		rule = landlock.ROFiles(path)
	}
	return []landlock.Rule{rule.WithResolveUnix().IgnoreIfMissing()}
}

// capabilitiesToReach returns none, unless this is root and the view leads through another user's
// private directory. Then it needs the one that overrides modes, which Landlock's rules still bind.
func capabilitiesToReach(v view) (uint32, error) {
	held, err := capabilities()
	if held &= 1 << unix.CAP_DAC_OVERRIDE; err != nil || held == 0 {
		return 0, err
	}
	if err := setCapabilities(0, held); err != nil {
		return 0, err
	}
	for _, l := range v.Layers {
		if _, err := os.Stat(l.From); errors.Is(err, fs.ErrPermission) {
			return held, nil
		}
	}
	return 0, nil
}
