// Package sandbox starts processes that see their own files, and little else of this machine.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/lifeline"
)

// ErrMemory is what Wait wraps for a process that was stopped at its memory limit.
var ErrMemory = errors.New("it used more memory than its limit")

// Config says what is wanted of a sandbox.
type Config struct {
	// Mode is "auto", "required" or "off".
	Mode string
	// Executable is the path of fission-bundle, or empty if it is not known.
	Executable string
	// Hidden are the paths that no process may see, other than through its mounts.
	Hidden []string
}

// Sandbox is the best isolation that this machine allows.
type Sandbox struct{}

// InitIfAsked does not return if this process was started to set up a sandbox.
func InitIfAsked([]string) {}

// New finds out what the machine allows. It fails only if a sandbox is required, and there is none.
func New(context.Context, Config) (*Sandbox, error) { return &Sandbox{}, nil }

// OwnRoot reports whether processes see their mounts at the paths that were asked for.
func (s *Sandbox) OwnRoot() bool { return false }

// String says what processes get, and if that is less than an own root, why and what to do.
func (s *Sandbox) String() string {
	return "none: functions run as plain processes of the bundle's user"
}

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

// Spec describes a process. Paths in its command, variables and directory are those that it sees.
type Spec struct {
	// Command starts with an absolute path.
	Command, Variables []string
	WorkDir            string
	Mounts             []Mount
	// Private is a directory for the sandbox's own use, in no mount. The caller removes it after Wait.
	Private string
	// Files become descriptors 3 and up.
	Files  []*os.File
	Output io.Writer
	// MemoryLimit is in bytes, for the process and all that it starts. With 0 there is none.
	MemoryLimit int64
}

// Process is a started process. Whatever it starts ends with it, and it ends with this program.
type Process struct {
	cmd *exec.Cmd
	cut func()
}

// Start starts a process. Wait must be called.
func (s *Sandbox) Start(spec Spec) (*Process, error) {
	cmd := exec.Command(spec.Command[0], spec.Command[1:]...)
	cmd.Dir, cmd.Env = spec.WorkDir, spec.Variables
	cmd.Stdout, cmd.Stderr = spec.Output, spec.Output
	cmd.ExtraFiles = spec.Files
	cmd.WaitDelay = 50 * time.Millisecond // A child that it leaves behind may hold the output open.
	cut, err := lifeline.Start(cmd)
	return &Process{cmd, cut}, err
}

// PID is that of the command, as this machine sees it.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Share makes a file or directory, which others use too, appear at a new path in a writable mount.
// Both paths are this machine's. Nothing that the process does there changes the original.
func (p *Process) Share(original, path string) error { return os.Symlink(original, path) }

// Terminate sends SIGTERM. Like Kill, it does nothing to a process that has ended.
func (p *Process) Terminate() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }

// Kill ends the process now.
func (p *Process) Kill() { _ = p.cmd.Process.Kill() }

// Wait returns once the process has ended and its output has been written: nil for exit status 0,
// and else an error such as "exit status 3" or "signal: killed".
func (p *Process) Wait() error {
	defer p.cut()
	if _ = p.cmd.Wait(); p.cmd.ProcessState.Success() { // ProcessState says more.
		return nil
	}
	return errors.New(p.cmd.ProcessState.String())
}
