package dev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/lifeline"
)

const (
	bundleName   = "fission-bundle"
	startTimeout = time.Minute
	stopTimeout  = 10 * time.Second
)

// privatePlatform is a fission-bundle that cannot outlive this process. It has a process group of its
// own, so Ctrl-C at a terminal does not reach it.
type privatePlatform struct {
	*server.Server
	dir     datadir.Dir
	log     string
	process *os.Process
	exited  chan struct{}
	exit    error // set before exited is closed
}

// startPrivate puts the router on the first of the ports that is free.
func startPrivate(ctx context.Context, run *runDir, environ []string, ports []uint16) (p *privatePlatform, err error) {
	program, err := findBundle()
	if err != nil {
		return nil, err
	}
	dir := datadir.Dir(filepath.Join(run.path(), "data"))
	// The cache is kept, or each run would install Flask and compile Go's library again.
	if err := errors.Join(os.Mkdir(string(dir), 0o700), os.Symlink(run.cache(), dir.Cache())); err != nil {
		return nil, err
	}
	for _, port := range ports {
		cmd := exec.Command(program, "--data-dir", string(dir), "--shutdown-timeout", "200ms",
			"--apiserver-addr", "127.0.0.1:0", "--router-addr", fmt.Sprint("127.0.0.1:", port))
		cmd.Env = slices.DeleteFunc(slices.Clone(environ), namesSharedStore)
		p = &privatePlatform{dir: dir, log: filepath.Join(run.path(), "bundle.log"), exited: make(chan struct{})}
		if err = p.start(ctx, cmd); err == nil {
			return p, nil
		}
		if !strings.Contains(err.Error(), syscall.EADDRINUSE.Error()) {
			return nil, err
		}
		err = portTaken(port)
	}
	return nil, err
}

func portTaken(port uint16) error {
	return fmt.Errorf("port %d is in use; give another --port, or 0 for a free one", port)
}

// namesSharedStore is true of the variables that would put a private platform's data among another's.
func namesSharedStore(variable string) bool {
	return strings.HasPrefix(variable, "FISSION_NATS_URL=") || strings.HasPrefix(variable, "INFLUXDB_")
}

func findBundle() (string, error) {
	if self, err := os.Executable(); err == nil {
		if target, err := filepath.EvalSymlinks(self); err == nil {
			self = target
		}
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), bundleName)); err == nil {
			return beside, nil
		}
	}
	if inPath, err := exec.LookPath(bundleName); err == nil {
		return inPath, nil
	}
	return "", errors.New("no platform is running, and there is no fission-bundle to start one, beside this program or in PATH\n" +
		"'make build' writes both programs into bin/; keep them together. To use a cluster, give --kube-context")
}

func (p *privatePlatform) start(ctx context.Context, cmd *exec.Cmd) error {
	log, err := os.Create(p.log)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // The bundle has its own copy.
	cmd.Stderr = log                   // Its standard output has the functions' lines, which come from the log store.
	cut, err := lifeline.Start(cmd)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", cmd.Path, err)
	}
	p.process = cmd.Process
	go func() {
		p.exit = cmd.Wait()
		cut()
		close(p.exited)
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("%s has not started in %v", cmd.Path, startTimeout))
	defer cancel()
	for p.Server == nil && err == nil {
		select {
		case <-p.exited:
			return p.lastWords()
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
			p.Server, err = server.Local(p.dir)
		}
	}
	if err != nil {
		p.stop()
	}
	return err
}

// lastWords says why the platform has ended.
func (p *privatePlatform) lastWords() error {
	const shown = 10
	log, _ := os.ReadFile(p.log) // The exit status is still worth telling.
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	how := "it was told to stop"
	if p.exit != nil {
		how = p.exit.Error()
	}
	return fmt.Errorf("the private platform has ended (%s):\n  %s", how, strings.Join(lines[max(0, len(lines)-shown):], "\n  "))
}

func (p *privatePlatform) stop() {
	_ = p.process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = p.process.Kill()
		<-p.exited
	}
}
