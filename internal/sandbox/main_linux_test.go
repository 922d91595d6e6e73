package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// TestMain also makes the test program the helper, and the commands for the tests to run.
func TestMain(m *testing.M) {
	InitIfAsked(os.Args)
	if len(os.Args) == 3 && os.Args[1] == "allocate" {
		allocate(os.Args[2])
		time.Sleep(time.Minute) // Until it is killed.
		os.Exit(1)
	}
	if len(os.Args) == 4 && os.Args[1] == "supervise" {
		supervise(os.Args[2], os.Args[3])
	}
	m.Run()
}

// allocate reserves far more than it uses, as runtimes do. It prints how many MiB it has.
func allocate(mebibytes string) {
	memory, err := syscall.Mmap(-1, 0, 1<<30, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
	if err != nil {
		panic(err)
	}
	want, _ := strconv.Atoi(mebibytes)
	for i := 0; i < want<<20; i += 4096 {
		memory[i] = 1
	}
	fmt.Println("allocated", want)
}

// supervise stands for a bundle whose one process has a child, and ignores what it can.
func supervise(levelNumber, private string) {
	l, _ := strconv.Atoi(levelNumber)
	self, _ := os.Executable()
	s := &Sandbox{level: level(l), executable: self, machine: survey(Config{})}
	spec := Spec{
		Command: []string{"/bin/sh", "-c", "trap '' TERM HUP IO; sleep 60 & echo started >&3; wait"},
		Private: private, Files: []*os.File{os.Stdout},
	}
	start := s.Start
	if forked() {
		parent, err := startTestParent(s, private, os.Stdout)
		if err != nil {
			panic(err)
		}
		start = func(spec Spec) (*Process, error) { return parent.Fork(context.Background(), forFork(spec)) }
	}
	p, err := start(spec)
	if err == nil {
		fmt.Println("started") // Until now, a plain process's children were not covered.
		err = p.Wait()
	}
	panic(err)
}

func (l level) String() string { return []string{"plain", "landlock", "namespaces"}[l] }

func executable(t testing.TB) string {
	path, err := os.Executable()
	testkit.Must(t, err)
	return path
}

// at returns a sandbox of one level.
func at(t testing.TB, l level, config Config) *Sandbox {
	t.Helper()
	s := &Sandbox{executable: executable(t), machine: survey(config)}
	if l != plain {
		if err := s.probe(t.Context(), l); err != nil {
			testkit.Missing(t, fmt.Sprintf("a kernel that allows %v (%v)", l, err))
		}
	}
	return s
}

// from runs a test at a level and at those above it.
func from(t *testing.T, lowest level, test func(*testing.T, level)) {
	for l := lowest; l <= namespaced; l++ {
		t.Run(l.String(), func(t *testing.T) { test(t, l) })
	}
}

// script is a shell script whose $OWN is its working directory, and its only writable mount.
func script(t testing.TB, s *Sandbox, text string, mounts ...Mount) Spec {
	own := Mount{From: t.TempDir(), At: "/tmp", Writable: true}
	return Spec{
		Command: []string{"/bin/sh", "-c", text}, WorkDir: s.Path(own), Private: t.TempDir(),
		Variables: []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "OWN=" + s.Path(own)},
		Mounts:    append([]Mount{own}, mounts...),
	}
}

// run returns the output of a process that must succeed.
func run(t *testing.T, s *Sandbox, spec Spec) string {
	t.Helper()
	var output strings.Builder
	spec.Output = &output
	p, err := launch(t, s, spec)
	testkit.Must(t, err)
	if err := p.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &output)
	}
	return output.String()
}

// running is a process that prints lines, and may wait for one on descriptor 3.
type running struct {
	*Process
	t     *testing.T
	lines *bufio.Reader
	input *os.File
	ended chan error
}

func start(t *testing.T, s *Sandbox, spec Spec) *running {
	t.Helper()
	theirs, input, err := os.Pipe()
	testkit.Must(t, err)
	lines, output, err := os.Pipe()
	testkit.Must(t, errors.Join(err, lines.SetReadDeadline(time.Now().Add(30*time.Second))))
	spec.Files, spec.Output = append([]*os.File{theirs}, spec.Files...), output
	p, err := launch(t, s, spec)
	testkit.Must(t, errors.Join(err, theirs.Close()))
	r := &running{p, t, bufio.NewReader(lines), input, make(chan error, 1)}
	go func() {
		defer close(r.ended)
		r.ended <- p.Wait()
		_ = output.Close()
	}()
	t.Cleanup(func() {
		p.Kill()
		for range r.ended { //nolint:revive // Until it is closed.
		}
		testkit.Must(t, errors.Join(input.Close(), lines.Close()))
	})
	return r
}

func (r *running) expect(want string) {
	r.t.Helper()
	if line, err := r.lines.ReadString('\n'); line != want+"\n" {
		r.t.Fatalf("printed %q (%v), not %q", line, err, want)
	}
}

// finish sends the line that the process waits for, and returns the rest of its output.
func (r *running) finish() string {
	r.t.Helper()
	_, err := r.input.WriteString("\n")
	testkit.Must(r.t, err)
	rest, err := io.ReadAll(r.lines)
	testkit.Must(r.t, err)
	return string(rest)
}

// write makes files that hold their own names, and returns their directory.
func write(t testing.TB, dir string, names ...string) string {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(dir, name)
		testkit.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name+"\n"), 0o700)))
	}
	return dir
}

// witness returns a pipe for processes to inherit, and a function that waits until none has it.
func witness(t *testing.T) (*os.File, func()) {
	ours, theirs, err := os.Pipe()
	testkit.Must(t, errors.Join(err, ours.SetReadDeadline(time.Now().Add(30*time.Second))))
	return theirs, func() {
		t.Helper()
		testkit.Must(t, theirs.Close())
		if _, err := io.ReadAll(ours); err != nil {
			t.Errorf("a process still holds the pipe: %v", err)
		}
		testkit.Must(t, ours.Close())
	}
}
