package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/lifeline"
	"example.com/fission-bundle/internal/relay"
)

const (
	// killRequest asks a helper to kill its command. It gets helperPatience to do so.
	killRequest    = syscall.SIGXCPU
	helperPatience = time.Second
)

// Spec describes a process. Paths in its command, variables and directory are those that it sees.
type Spec struct {
	// Command starts with an absolute path.
	Command, Variables []string
	WorkDir            string
	Mounts             []Mount
	// Private is a directory for the sandbox's own use, in no mount. The caller removes it after Wait.
	Private string
	// Files become descriptors 3 and up.
	Files []*os.File
	// Output takes stdout, and stderr too unless Errors does.
	Output, Errors io.Writer
	// MemoryLimit is in bytes, for the process and all that it starts. With 0 there is none.
	MemoryLimit int64
}

// Process is a started process. Whatever it starts ends with it, and it ends with this program.
type Process struct {
	// child is the helper if that stays, and else the command itself.
	child   *os.Process
	pid     int
	mounts  []Mount
	ownRoot bool
	// helper stays for an own root, a parent or a fork. Otherwise it is nil.
	helper      *conversation
	cut         func()
	drainOutput func()

	ended    chan struct{}
	watching sync.WaitGroup
	// overLimit may be read once watching is over.
	overLimit bool
}

// Start starts a process. Wait must be called.
func (s *Sandbox) Start(spec Spec) (*Process, error) {
	return s.start(spec, func(p *Process, output, errorOutput *os.File) error {
		if s.level == plain {
			return p.startPlain(spec, output, errorOutput)
		}
		return s.startConfined(p, spec, output, errorOutput)
	})
}

// start relays the output of the process that launch starts, and watches its memory.
func (s *Sandbox) start(spec Spec, launch func(p *Process, output, errorOutput *os.File) error) (*Process, error) {
	output, drainOutput, err := relay.To(spec.Output)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }() // The process has its own copy.
	errorOutput, drainErrors := output, func() {}
	if spec.Errors != nil {
		if errorOutput, drainErrors, err = relay.To(spec.Errors); err != nil {
			drainOutput()
			return nil, err
		}
		defer func() { _ = errorOutput.Close() }()
	}
	drain := func() {
		drainOutput()
		drainErrors()
	}
	p := &Process{mounts: spec.Mounts, ownRoot: s.OwnRoot(), drainOutput: drain, ended: make(chan struct{})}
	if err := launch(p, output, errorOutput); err != nil {
		drain()
		return nil, err
	}
	if spec.MemoryLimit > 0 {
		p.watching.Go(func() { p.watchMemory(s.census.newMeter(p.child.Pid, p.pid), spec.MemoryLimit) })
	}
	return p, nil
}

func (p *Process) startPlain(spec Spec, output, errorOutput *os.File) (err error) {
	cmd := &exec.Cmd{
		Path: spec.Command[0], Args: spec.Command, Dir: spec.WorkDir, Stdout: output, Stderr: errorOutput, ExtraFiles: slices.Clone(spec.Files),
		Env: append([]string{}, spec.Variables...), // With nil, it would inherit ours.
	}
	if p.cut, err = lifeline.Start(cmd); err == nil {
		p.child, p.pid = cmd.Process, cmd.Process.Pid
	}
	return err
}

// PID is that of the command, as this machine sees it.
func (p *Process) PID() int { return p.pid }

// Share makes a file or directory, which others use too, appear at a new path in a writable mount.
// Both paths are this machine's.
//
// With an own root, nothing that the process does there changes the original, and this machine sees
// only an empty stand-in at path. Otherwise it is a symbolic link: the original must be in a mount,
// and it is for the caller to make its modes read-only.
func (p *Process) Share(original, path string) error {
	if !p.ownRoot {
		return os.Symlink(original, path)
	}
	original, err := filepath.EvalSymlinks(original)
	if err != nil {
		return err
	}
	for _, m := range p.mounts {
		if m.Writable && Holds(filepath.Clean(m.From), path) {
			if m.At != "" {
				path = rebase(path, filepath.Clean(m.From), m.At)
			}
			return p.helper.ask(share{Original: original, At: path})
		}
	}
	return fmt.Errorf("%s is in no writable mount", path)
}

// Terminate sends SIGTERM. Like Kill, it does nothing to a process that has ended.
func (p *Process) Terminate() { _ = p.child.Signal(syscall.SIGTERM) }

// Kill ends the process now. A helper is asked to do it, so that it can still tell of a command that
// had already ended by itself.
func (p *Process) Kill() {
	if p.helper == nil {
		p.killAll()
	} else if p.child.Signal(killRequest) == nil {
		time.AfterFunc(helperPatience, p.killAll)
	}
}

func (p *Process) killAll() { _ = p.child.Kill() }

// Wait returns once the process has ended and its output has been written: nil for exit status 0,
// and else an error such as "exit status 3" or "signal: killed".
func (p *Process) Wait() error {
	state, err := p.child.Wait()
	if err == nil && !state.Success() {
		err = &exec.ExitError{ProcessState: state}
	}
	p.cut()
	close(p.ended)
	p.watching.Wait()
	p.drainOutput()
	if p.helper != nil {
		if status, told := p.helper.finish(); told {
			err = errorOf(status)
		}
	}
	if err != nil && p.overLimit {
		return fmt.Errorf("%w: %w", err, ErrMemory)
	}
	return err
}

// errorOf words a status as package exec does.
func errorOf(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return errors.New("signal: " + status.Signal().String())
	case status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", status.ExitStatus())
	}
	return nil
}
