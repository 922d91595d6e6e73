// Package harness builds the real programs and runs them, for end-to-end tests and benchmarks.
package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/datadir"
)

const patience = time.Minute

// Build writes fission-bundle and fission into dir. With race, the bundle has the race detector.
// Without, they are linked as make build links them.
func Build(dir string, race bool) error {
	build := []string{"go", "build", "-o", dir}
	if !race {
		build = slices.Insert(build, 0, "CGO_ENABLED=0")
	}
	for _, args := range [][]string{
		{fmt.Sprintf("-race=%t", race), "example.com/fission-bundle"},
		{"example.com/fission-bundle/cmd/fission"},
	} {
		if _, err := Run("env", slices.Concat(build, args)...); err != nil {
			return err
		}
	}
	return nil
}

// Bundle is a running fission-bundle.
type Bundle struct {
	// Client has a token only if the bundle has the apiserver.
	Client
	// Internal is the URL of its internal listener.
	Internal string
	Process  *os.Process

	log    string
	exited chan struct{}
	exit   error
}

// Start runs the fission-bundle in bin on free ports, and returns once it is serving. Flags
// override the ports. Its output goes to a file beside the data directory.
func Start(bin, dataDir string, flags ...string) (*Bundle, error) {
	return StartWith(func(*exec.Cmd) {}, bin, dataDir, flags...)
}

// StartWith is Start with a say in the command, such as which user runs it.
func StartWith(adapt func(*exec.Cmd), bin, dataDir string, flags ...string) (*Bundle, error) {
	log, err := os.CreateTemp(filepath.Dir(dataDir), "bundle-*.log")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(bin, "fission-bundle"),
		append([]string{"--data-dir", dataDir, "--apiserver-addr", "127.0.0.1:0", "--router-addr", "127.0.0.1:0"}, flags...)...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "BUNDLE_ONLY=not for functions")
	cmd.Stdout, cmd.Stderr = log, log
	adapt(cmd)
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return nil, err
	}
	b := &Bundle{Client: Client{Bin: bin}, Process: cmd.Process, log: log.Name(), exited: make(chan struct{})}
	go func() {
		b.exit = cmd.Wait()
		close(b.exited)
	}()
	return b, b.awaitServing(datadir.Dir(dataDir))
}

func (b *Bundle) awaitServing(dir datadir.Dir) (err error) {
	serving := regexp.MustCompile(`msg=serving( apiserver=)?.*?(?: router=(\S+))? internal=(\S+)\n`)
	jsonAsText := strings.NewReplacer(`":"`, "=", `","`, " ", `"}`, "")
	for deadline := time.After(patience); ; {
		if match := serving.FindStringSubmatch(jsonAsText.Replace(b.Output())); match != nil {
			if match[1] != "" {
				b.Connection, err = dir.Connection()
			}
			b.Router, b.Internal = match[2], match[3]
			return err
		}
		select {
		case <-b.exited:
			return fmt.Errorf("the bundle ended (%w): %s", b.exit, b.Output())
		case <-deadline:
			b.Kill()
			return fmt.Errorf("the bundle did not start: %s", b.Output())
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Output is all that the bundle and its functions have printed.
func (b *Bundle) Output() string {
	text, _ := os.ReadFile(b.log) // Whoever looks for something in it reports its absence.
	return string(text)
}

// Stop sends SIGTERM, and reports anything but a clean exit. It does nothing to a bundle that was killed.
func (b *Bundle) Stop() error {
	_ = b.Process.Signal(syscall.SIGTERM) // It may have ended already.
	return b.Wait()
}

// Wait is Stop without the signal.
func (b *Bundle) Wait() error {
	select {
	case <-b.exited:
	case <-time.After(patience):
		_ = b.Process.Signal(syscall.SIGQUIT) // For its goroutines' stacks.
		<-b.exited
	}
	if b.exit != nil {
		return fmt.Errorf("the bundle did not exit cleanly (%w): %s", b.exit, b.Output())
	}
	return nil
}

// Kill sends SIGKILL, and waits for the end.
func (b *Bundle) Kill() {
	_ = b.Process.Kill() // It may have ended already.
	<-b.exited
	b.exit = nil
}
