package process

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/lifeline"
	"example.com/fission-bundle/internal/runner"
)

// instance is a runtime's process, which leads a process group of its own.
type instance struct {
	name    string
	dir     string
	socket  string
	output  *output
	process *os.Process
	fetcher runner.Fetcher

	// exited is set before its files are removed.
	exited atomic.Bool
	ended  chan struct{}
	end    error // How it ended. Set before ended is closed.
}

func (r *Runner) newInstance(environment string) *instance {
	id := strings.ToLower(rand.Text()[:10])
	name := environment + "-" + id
	return &instance{
		name:   name,
		dir:    filepath.Join(r.scratch.dir, name),
		socket: filepath.Join(r.scratch.sockets, id),
		output: &output{shared: r.output, label: name},
		ended:  make(chan struct{}),
	}
}

func (i *instance) codeRoot() string { return filepath.Join(i.dir, "userfunc") }
func (i *instance) tempDir() string  { return filepath.Join(i.dir, "tmp") }

// spawn starts the process with its listening socket as descriptor 3, so that it can be connected
// to at once, and its lifeline as descriptor 4.
func (i *instance) spawn(command, variables []string) error {
	if err := errors.Join(os.MkdirAll(i.codeRoot(), 0o700), os.Mkdir(i.tempDir(), 0o700)); err != nil {
		return err
	}
	socket, err := listen(i.socket)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }() // The process has its own copy.
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = i.dir, variables
	cmd.Stdout, cmd.Stderr = i.output, i.output
	cmd.ExtraFiles = []*os.File{socket}
	cmd.WaitDelay = 50 * time.Millisecond // A child that it leaves behind may hold the output open.
	cut, err := lifeline.Start(cmd)
	if err != nil {
		return err
	}
	i.process = cmd.Process
	go func() {
		_ = cmd.Wait() // ProcessState says more.
		i.exited.Store(true)
		cut()
		i.end = errors.New(strings.TrimSpace(cmd.ProcessState.String() + "\n" + i.output.finish()))
		i.removeFiles()
		close(i.ended)
	}()
	return nil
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
	_ = removeTree(i.dir)
}

// awaitReady returns a connection on which the runtime has answered, or ends the instance.
func (i *instance) awaitReady(ctx context.Context) (net.Conn, error) {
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
		return conn, nil
	}
	end := i.explainEnd()
	if ctx.Err() != nil {
		end = context.Cause(ctx)
	}
	return nil, fmt.Errorf("the runtime did not start: %w", end)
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
	i.output.relabel(s.Load.FunctionMetadata.Namespace + "/" + s.Load.FunctionMetadata.Name)
	err := i.fetcher.Specialize(ctx, s)
	if errors.Is(err, fs.ErrNotExist) && i.exited.Load() { // The place for the code has gone with it.
		return runner.ErrAlreadyDead
	}
	if errors.Is(err, runner.ErrNoAnswer) {
		err = fmt.Errorf("%w: %w", err, i.explainEnd())
	}
	// Callers see this text, so it names the code by its usual path, not by where this host keeps it.
	if err != nil && strings.Contains(err.Error(), i.dir) {
		return errors.New(strings.ReplaceAll(err.Error(), i.dir, ""))
	}
	return err
}

func (i *instance) Name() string { return i.name }
func (i *instance) PID() int     { return i.process.Pid }

func (i *instance) Endpoint() runner.Endpoint {
	return runner.Endpoint{Network: "unix", Address: i.socket}
}

// AwaitNotice gets none: a signal from elsewhere just ends the process.
func (i *instance) AwaitNotice() bool {
	<-i.ended
	return false
}

func (i *instance) Wait() error {
	<-i.ended
	return i.end
}

// Terminate fails, as Kill does, only if the process has ended.
func (i *instance) Terminate(grace time.Duration) {
	_ = i.process.Signal(syscall.SIGTERM)
	go func() {
		defer time.AfterFunc(grace, i.Kill).Stop()
		<-i.ended
	}()
}

// Kill ends the rest of the group too, since the lifeline is cut when the process has gone.
func (i *instance) Kill() { _ = i.process.Kill() }
