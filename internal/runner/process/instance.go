package process

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/types"
)

// instance is a runtime's process, with all that it starts.
type instance struct {
	owner *Runner
	name  string
	// dir holds its code, secrets and config maps. It sees them below seenRoot.
	dir, seenRoot string
	socket        string
	output        *output
	process       *sandbox.Process
	fetcher       runner.Fetcher
	// sharedCode is the path of its code, if that is not its own copy.
	sharedCode string
	// lacksFlask marks a Python runtime that was started without.
	lacksFlask bool

	// terminated and killed are set once the platform has asked for its end.
	terminated, killed atomic.Bool
	// exited is set before its files are removed.
	exited atomic.Bool
	ended  chan struct{}
	end    error // How it ended. Set before ended is closed.
}

func uniqueID() string { return strings.ToLower(rand.Text()[:10]) }

func (r *Runner) newInstance(environment string) *instance {
	id := uniqueID()
	name := environment + "-" + id
	return &instance{
		owner:  r,
		name:   name,
		dir:    filepath.Join(r.scratch.dir, name),
		socket: filepath.Join(r.scratch.sockets, id),
		output: newOutput(&r.Config, name),
		ended:  make(chan struct{}),
	}
}

// spawn starts the process with its listening socket as descriptor 3, so that it can be connected to at once.
func (i *instance) spawn(spec *sandbox.Spec, start func(sandbox.Spec) (*sandbox.Process, error)) error {
	socket, err := listen(i.socket)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }() // The process has its own copy.
	spec.Files, spec.Output, spec.Errors = []*os.File{socket}, &i.output.stdout, &i.output.stderr
	if i.process, err = start(*spec); err != nil {
		return err
	}
	go func() {
		how := cmp.Or(i.process.Wait(), errors.New("exit status 0"))
		i.exited.Store(true)
		i.end = i.conclude(how, spec.MemoryLimit)
		i.removeFiles()
		close(i.ended)
	}()
	return nil
}

// conclude ends the instance's log, and returns its account of how the process ended.
func (i *instance) conclude(how error, memoryLimit int64) error {
	if errors.Is(how, sandbox.ErrMemory) {
		cause := fmt.Sprintf("killed because it used more than its %s of memory; use less, or raise --maxmemory",
			resource.NewQuantity(memoryLimit, resource.BinarySI))
		i.output.finish(capture.EndNote(cause))
		return &runner.Failure{Reason: types.ReasonOOMKilled, Message: "an instance was " + cause}
	}
	cause := how.Error()
	note := capture.EndNote(cause)
	// An instance that crashes is sent a kill too, so that alone does not say whose signal ended it.
	switch killed := i.killed.Load() && cause == "signal: killed"; {
	case i.terminated.Load() && (cause == "exit status 0" || cause == "signal: terminated"):
		note = ""
	case i.terminated.Load() && killed:
		note = capture.EndNote("killed, because it had not stopped in the time that it was given")
	case killed && !i.output.hasLoaded(): // The load's own error is the cause.
		note = ""
	}
	return errors.New(strings.TrimSpace(cause + "\n" + i.output.finish(note)))
}

func listen(path string) (*os.File, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer func() { _ = listener.Close() }() // The file is a copy, and keeps the socket open.
	return listener.File()
}

// removeFiles leaves what it cannot remove to the next start of the bundle.
func (i *instance) removeFiles() {
	_ = os.Remove(i.socket)
	_ = datadir.RemoveTree(i.dir)
}

// awaitReady leaves the fetcher a connection on which the runtime has answered, or ends the instance.
func (i *instance) awaitReady(ctx context.Context) error {
	stopWatching := context.AfterFunc(ctx, i.Kill)
	conn, err := net.Dial("unix", i.socket)
	if err == nil {
		go func() {
			<-i.ended
			conn.Close()
		}()
		err = probe(conn)
	}
	if stopWatching() && err == nil {
		i.fetcher = i.owner.NewFetcher(runner.Site{Root: i.dir, RuntimeRoot: i.seenRoot, Runtime: conn})
		return nil
	}
	end := i.explainEnd()
	if ctx.Err() != nil {
		end = context.Cause(ctx)
	}
	return fmt.Errorf("the runtime did not start: %w", end)
}

func probe(conn net.Conn) error {
	if _, err := io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: runtime\r\n\r\n"); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}

// explainEnd is for a runtime that has hung up. It gives it a moment to exit with its own status.
func (i *instance) explainEnd() error {
	defer time.AfterFunc(time.Second, i.Kill).Stop()
	return i.Wait()
}

func (i *instance) Specialize(ctx context.Context, s runner.Specialization) error {
	i.output.assign(s.Load.FunctionMetadata, s.Sensitive)
	if s.Deployment.URL != "" {
		if err := i.shareCode(ctx, s); err != nil {
			return explainFullDisk(err)
		}
		s.Deployment = types.Archive{}
	}
	switch err := i.fetcher.Specialize(ctx, s); {
	case err == nil:
		i.output.markLoaded()
		return nil
	case errors.Is(err, os.ErrNotExist) && i.exited.Load(): // The place for the code has gone with it.
		return runner.ErrAlreadyDead
	case datadir.Full(err):
		return explainFullDisk(err)
	case errors.Is(err, runner.ErrNoAnswer):
		return i.withUsualPaths(fmt.Errorf("%w: %w", err, i.explainEnd()))
	case i.lacksFlask && strings.Contains(err.Error(), "No module named 'flask'"):
		return i.owner.flask.await(ctx, i.withUsualPaths(err))
	default:
		return i.withUsualPaths(err)
	}
}

// explainFullDisk keeps that from passing for a fault of the function's code. Callers see the text, so it has no path.
func explainFullDisk(err error) error {
	if !datadir.Full(err) {
		return err
	}
	return &runner.Failure{Reason: types.ReasonRuntimeUnavailable,
		Message: "no instance can start, since the disk of the platform's data directory is full; make room there, and it goes on by itself"}
}

// shareCode gives the instance the one unpacked copy of a stored archive, for as long as it lives.
func (i *instance) shareCode(ctx context.Context, s runner.Specialization) error {
	tree, release, err := i.owner.unpacked.use(ctx, s)
	if err != nil {
		return err
	}
	go func() {
		<-i.ended
		release()
	}()
	i.sharedCode = filepath.Join(tree, archive.Wrapper(tree, s.Load.FunctionName))
	if err = i.process.Share(i.sharedCode, filepath.Join(i.dir, runner.CodeDir, runner.CodeName(s.Load.EnvVersion))); err != nil {
		return fmt.Errorf("%w, or cannot be given the code: %w", runner.ErrAlreadyDead, err)
	}
	return nil
}

// withUsualPaths is for text that callers see. It names files by their usual paths, not by where this host keeps them.
func (i *instance) withUsualPaths(err error) error {
	text := strings.ReplaceAll(err.Error(), i.dir, "")
	if i.sharedCode != "" {
		text = strings.ReplaceAll(text, i.sharedCode, filepath.Join("/", runner.CodeDir, runner.CodeName(2)))
	}
	if text != err.Error() {
		return errors.New(text)
	}
	return err
}

func (i *instance) Name() string { return i.name }
func (i *instance) PID() int     { return i.process.PID() }

func (i *instance) Endpoint() runner.Endpoint {
	return runner.Endpoint{Network: "unix", Address: i.socket}
}

// AwaitNotice gets one only when a new runtime would have the Flask that this one lacks.
func (i *instance) AwaitNotice() bool {
	var outdated <-chan struct{}
	if i.lacksFlask {
		outdated = i.owner.flask.arrived
	}
	select {
	case <-outdated:
		return true
	case <-i.ended:
		return false
	}
}

func (i *instance) Note(message string) {
	i.output.mu.Lock()
	defer i.output.mu.Unlock()
	i.output.note(time.Now(), message)
}

func (i *instance) Wait() error {
	<-i.ended
	return i.end
}

func (i *instance) Terminate(grace time.Duration) {
	i.terminated.Store(true)
	i.process.Terminate()
	go func() {
		defer time.AfterFunc(grace, i.Kill).Stop()
		<-i.ended
	}()
}

func (i *instance) Kill() {
	i.killed.Store(true)
	i.process.Kill()
}
