package process

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/types"
)

const (
	// parentLife is the age after which a parent's next fork is its last. It bounds how many share a hash
	// seed, and miss an upgrade of what the parent imported.
	parentLife = 15 * time.Minute
	// parentPause is how long runtimes are started one by one, after a parent that never made a fork.
	parentPause = time.Minute
)

// forker makes Python runtimes from one parent that has done their imports.
type forker struct {
	*Runner
	warn sync.Once

	mu      sync.Mutex
	current *parent
	// holds counts the pools and starts that need a parent.
	holds       int
	pausedUntil time.Time
}

type parent struct {
	*sandbox.Parent
	origin origin
	born   time.Time
	// proven is set by its first fork, and dismissed when the platform ends it.
	proven, dismissed atomic.Bool

	output *output
	ended  chan struct{}
}

// origin is all that decides what a parent imports.
type origin struct {
	interpreter, version string
	hasFlask             bool
}

// forkable reports whether an environment's runtimes may be forks.
func (f *forker) forkable(env *types.Environment) bool {
	return env != nil && runtimeName(env) == "python" && f.Sandbox.CanFork() &&
		!slices.ContainsFunc(statedVariables(env.Spec.Runtime.Container), shapesStart)
}

// shapesStart reports whether Python, Flask or the libraries below them read a variable as they start.
// A fork would get it too late.
func shapesStart(variable string) bool {
	return slices.ContainsFunc([]string{
		"PYTHON", "_PYTHON", "SETUPTOOLS_", "COVERAGE_", "FLASK_", "WERKZEUG_", "LD_", "GLIBC_", "MALLOC_", "MIMALLOC_", "OPENSSL_",
		"LANG=", "LC_", "LOCPATH=", "GCONV_PATH=", "TZ=", "TZDIR=",
	}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// hold keeps the parent until release is called.
func (f *forker) hold() (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.holds++
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.holds--; f.holds == 0 && f.current != nil {
			f.current.dismiss()
		}
	}
}

// start returns a fork in place of the spec's command, or if there can be none, starts that.
func (f *forker) start(ctx context.Context, spec sandbox.Spec, python installation) (*sandbox.Process, error) {
	defer f.hold()()
	p := f.parentFor(python)
	if p == nil {
		return f.Sandbox.Start(spec)
	}
	process, failure := p.Fork(ctx, spec)
	if failure == nil {
		if p.proven.Store(true); time.Since(p.born) > parentLife {
			p.dismiss()
			f.inBackground(func(context.Context) { f.parentFor(python) })
		}
		return process, nil
	} else if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	process, err := f.Sandbox.Start(spec)
	if err == nil { // Otherwise the fault was not the parent's.
		f.blame(p, failure)
	}
	return process, err
}

// parentFor starts a parent if need be. It returns nil during a pause, or if nothing holds one.
func (f *forker) parentFor(python installation) *parent {
	f.mu.Lock()
	defer f.mu.Unlock()
	from := origin{python.Path, python.Version, f.flask.hasArrived()}
	if p := f.current; p != nil && (p.origin != from || p.dismissed.Load()) {
		p.dismiss()
		f.current = nil
	}
	if f.current == nil && f.holds > 0 && time.Now().After(f.pausedUntil) {
		var err error
		if f.current, err = f.startParent(from, python); err != nil {
			f.pause(err, "")
		}
	}
	return f.current
}

func (f *forker) startParent(from origin, python installation) (*parent, error) {
	name := "parent." + uniqueID()
	dir := filepath.Join(f.scratch.dir, name)
	p := &parent{origin: from, born: time.Now(), output: newOutput(&f.Config, name), ended: make(chan struct{})}
	spec, err := f.newSpec(dir)
	if err == nil {
		f.setCommand(spec, "python", python)
		spec.Output, spec.Variables = &p.output.stderr, append(spec.Variables, "FISSION_FORK_FD=3")
		p.Parent, err = f.Sandbox.StartParent(*spec)
	}
	if err != nil {
		return nil, errors.Join(err, datadir.RemoveTree(dir))
	}
	f.inBackground(func(ctx context.Context) {
		defer close(p.ended)
		defer context.AfterFunc(ctx, p.dismiss)()
		_ = p.Wait()                // The next fork finds that it has gone.
		_ = datadir.RemoveTree(dir) // The next start of the bundle removes what is left.
	})
	return p, nil
}

// dismiss harms none of its forks.
func (p *parent) dismiss() {
	p.dismissed.Store(true)
	p.Kill()
}

// blame ends a parent that has failed to fork.
func (f *forker) blame(p *parent, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p.dismissed.Load() {
		return
	}
	if p.dismiss(); !p.proven.Load() {
		<-p.ended
		f.pause(failure, p.output.finish(""))
	}
}

// pause needs mu.
func (f *forker) pause(cause error, lastWords string) {
	f.pausedUntil = time.Now().Add(parentPause)
	f.warn.Do(func() {
		f.Log.Warn("cannot fork Python runtimes, so each is started by itself, which is slower", "error", cause, "output", lastWords)
	})
}
