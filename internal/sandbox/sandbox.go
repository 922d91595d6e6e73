// Package sandbox starts processes that see their own files, and little else of this machine.
//
// It uses the best of three levels that the machine allows: namespaces, which give a process its own
// root; Landlock, which denies it other files; or nothing. For the first two, fission-bundle starts
// itself as a helper, since only a new process can confine itself.
package sandbox

import (
	"context"
	"fmt"
	"sync/atomic"
)

// Config says what is wanted of a sandbox.
type Config struct {
	// Mode is "auto", "required" or "off".
	Mode string
	// Executable is the path of fission-bundle, or empty if it is not known.
	Executable string
	// Hidden are the paths that no process may see, other than through its mounts.
	Hidden []string
	// Environ is the bundle's environment. Processes see the programs on its PATH, and not its HOME.
	Environ []string
}

type level int

const (
	plain level = iota
	landlocked
	namespaced
)

// Sandbox is the best isolation that this machine allows.
type Sandbox struct {
	level       level
	executable  string
	machine     machine
	description string
	census      census
	spare       atomic.Pointer[idleHelper]
}

// New finds out what the machine allows. It fails only if a sandbox is required, and there is none.
func New(ctx context.Context, config Config) (*Sandbox, error) {
	const none = "none: functions run as plain processes of the bundle's user"
	s := &Sandbox{executable: config.Executable}
	if config.Mode == "off" {
		s.description = none + ", because of --sandbox=off"
		return s, nil
	}
	shortfall := s.choose(ctx, config)
	switch {
	case shortfall == nil:
	case ctx.Err() != nil: // The probe was cut short, and says nothing of the machine.
		return nil, context.Cause(ctx)
	case config.Mode == "required":
		return nil, fmt.Errorf("--sandbox=required, but %w; or accept less with --sandbox=auto", shortfall)
	case s.level == landlocked:
		s.description = fmt.Sprintf("Landlock: functions are denied other files, but have no /userfunc, /secrets, /configs or /tmp, because %v", shortfall)
	default:
		s.description = fmt.Sprintf("%s, because %v", none, shortfall)
	}
	return s, nil
}

// OwnRoot reports whether processes see their mounts at the paths that were asked for.
func (s *Sandbox) OwnRoot() bool { return s.level == namespaced }

// String says what processes get, and if that is less than an own root, why and what to do.
func (s *Sandbox) String() string { return s.description }

// Mount is a file or directory of this machine that a process may use. One that does not exist is skipped.
type Mount struct {
	From string
	// At is where a process with its own root sees it, if not at From.
	At       string
	Writable bool
}

// Path is where a process sees a mount.
func (s *Sandbox) Path(m Mount) string {
	if s.OwnRoot() && m.At != "" {
		return m.At
	}
	return m.From
}
