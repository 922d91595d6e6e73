package logger

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

const key = "the role token"

// node has the files of a kubelet, a logger that can be stopped and started, and a store.
type node struct {
	t            *testing.T
	dir, docker  string
	checkpoints  checkpoints
	store        *store
	stop         func()
	configure    func(*Logger)
	latestRecord time.Time
}

func newNode(t *testing.T) *node {
	n := &node{t: t, dir: t.TempDir(), docker: t.TempDir(), checkpoints: checkpoints(t.TempDir()), store: &store{t: t},
		stop: func() {}, configure: func(*Logger) {},
		// No line ends because the test was slow to write the rest.
		latestRecord: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	t.Cleanup(func() { n.stop() })
	return n
}

func (n *node) start() {
	n.t.Helper()
	l, err := New(Config{Dir: n.dir, Checkpoints: string(n.checkpoints), Namespaces: []string{"default"}, Key: tokens.Of("a newer key", key),
		Store: n.store, Log: slog.New(slog.NewTextHandler(n.t.Output(), nil))})
	testkit.Must(n.t, err)
	l.settle = 10 * time.Millisecond
	n.configure(l)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- l.Run(ctx) }()
	n.stop = sync.OnceFunc(func() {
		cancel()
		testkit.Must(n.t, <-result)
	})
}

func (n *node) tick() time.Time {
	n.latestRecord = n.latestRecord.Add(time.Millisecond)
	return n.latestRecord
}

// pod writes as a container runtime does, and rotates as the kubelet does, or Docker.
type pod struct {
	*node
	namespace, name string
	// file is the runtime container's present one.
	file string
}

func (n *node) warmPod(namespace, name string) *pod {
	p := &pod{node: n, namespace: namespace, name: name}
	p.file = p.path("node", "0.log")
	p.appendTo(p.path(sidecar.Container, "0.log"), cri(n.tick(), wire.Stderr, "level=INFO msg=serving\n"))
	p.raw("")
	return p
}

// pod has the function of the same name.
func (n *node) pod(name string) *pod {
	p := n.warmPod("default", name)
	p.announce(p.nameplate(name))
	return p
}

func (n *node) dockerPod(name string) *pod {
	p := n.warmPod("default", name)
	link := p.file
	p.file = filepath.Join(n.docker, name, name+"-json.log")
	p.raw("")
	testkit.Must(n.t, errors.Join(os.Remove(link), os.Symlink(p.file, link)))
	p.announce(p.nameplate(name))
	return p
}

func (p *pod) underDocker() bool { return strings.HasPrefix(p.file, p.docker) }
func (p *pod) entry() string     { return p.namespace + "_" + p.name + "_uid" }

func (p *pod) path(below ...string) string {
	return filepath.Join(append([]string{p.dir, p.entry()}, below...)...)
}

func (p *pod) nameplate(function string) sidecar.Nameplate {
	return sidecar.Nameplate{Function: function, UID: k8stypes.UID(function + "-uid"), Container: "node"}.Sealed(key, p.namespace, p.name)
}

func (p *pod) announce(plate sidecar.Nameplate) {
	p.appendTo(p.path(sidecar.Container, "0.log"), p.record(wire.Stdout, string(plate.Line())))
}

func cri(at time.Time, stream wire.LogStream, text string) string {
	tag := "P"
	if strings.HasSuffix(text, "\n") {
		tag = "F"
	}
	return fmt.Sprintf("%s %s %s %s\n", at.Format(time.RFC3339Nano), stream, tag, strings.TrimSuffix(text, "\n"))
}

func (p *pod) record(stream wire.LogStream, text string) string {
	if !p.underDocker() {
		return cri(p.tick(), stream, text)
	}
	encoded, err := json.Marshal(map[string]any{"log": text, "stream": stream, "time": p.tick()})
	testkit.Must(p.t, err)
	return string(encoded) + "\n"
}

func (p *pod) appendTo(path, text string) {
	p.t.Helper()
	testkit.Must(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	testkit.Must(p.t, err)
	_, err = file.WriteString(text)
	testkit.Must(p.t, errors.Join(err, file.Close()))
}

func (p *pod) raw(text string)                          { p.appendTo(p.file, text) }
func (p *pod) write(stream wire.LogStream, text string) { p.raw(p.record(stream, text)) }

func (p *pod) print(lines ...string) {
	var records strings.Builder
	for _, line := range lines {
		records.WriteString(p.record(wire.Stdout, line+"\n"))
	}
	p.raw(records.String())
}

// rotate returns the old file's new name.
func (p *pod) rotate() (old string) {
	if p.underDocker() {
		older, _ := filepath.Glob(p.file + ".*")
		for age := len(older); age > 0; age-- {
			testkit.Must(p.t, os.Rename(fmt.Sprint(p.file, ".", age), fmt.Sprint(p.file, ".", age+1)))
		}
		old = p.file + ".1"
	} else {
		older, _ := filepath.Glob(p.file + ".*")
		old = p.file + p.tick().Add(time.Duration(len(older))*time.Hour).Format(".20060102-150405")
	}
	testkit.Must(p.t, os.Rename(p.file, old))
	p.raw("")
	return old
}

func (p *pod) compress(path string) {
	content, err := os.ReadFile(path)
	testkit.Must(p.t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(content)
	testkit.Must(p.t, errors.Join(err, packer.Close()))
	p.appendTo(path+".tmp", packed.String())
	testkit.Must(p.t, errors.Join(os.Rename(path+".tmp", path+".gz"), os.Remove(path)))
}

func (p *pod) remove() { testkit.Must(p.t, os.RemoveAll(p.path())) }

// log is the pod's stored lines in the order of their times, with long ones put together.
func (p *pod) log() (texts []string) {
	lines := p.store.of(p.name)
	slices.SortStableFunc(lines, func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) })
	open := map[wire.LogStream]int{}
	for _, line := range lines {
		at, continues := open[line.Stream]
		if !continues {
			at, texts = len(texts), append(texts, map[wire.LogStream]string{wire.Stderr: "stderr: ", wire.PlatformStream: "platform: "}[line.Stream])
		}
		texts[at] += line.Message
		if delete(open, line.Stream); line.Partial {
			open[line.Stream] = at
		}
	}
	return texts
}

func (p *pod) await(want ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if got := p.log(); !slices.Equal(got, want) {
			return fmt.Errorf("the log of %s has %d lines, not %d:\n%.200q\nwant:\n%.200q", p.name, len(got), len(want), got[:min(len(got), 40)], want[:min(len(want), 40)])
		}
		return nil
	})
}

// awaitFollowed returns once the logger holds the pod's files, or has finished with them.
func (p *pod) awaitFollowed(want bool) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if _, err := p.checkpoints.load(p.entry()); (err == nil) != want {
			return fmt.Errorf("a checkpoint of %s is wanted: %v", p.name, want)
		}
		return nil
	})
}

// store skips a line that is no later than its stream's last, as the real ones do. It fails the test
// unless it has that very line.
type store struct {
	t       *testing.T
	mu      sync.Mutex
	streams map[string][]wire.LogLine
	repeats int
	// before, if it is set, may hold up or fail a call.
	before func([]wire.LogLine) error
}

func (s *store) intercept(before func([]wire.LogLine) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

// leave makes calls fail. Its channel is closed once one has.
func (s *store) leave() <-chan struct{} {
	missed := make(chan struct{})
	miss := sync.OnceFunc(func() { close(missed) })
	s.intercept(func([]wire.LogLine) error {
		miss()
		return errors.New("connection refused")
	})
	return missed
}

func (s *store) Append(_ context.Context, lines []wire.LogLine) error {
	s.mu.Lock()
	before := s.before
	s.mu.Unlock()
	if before != nil {
		if err := before(lines); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams == nil {
		s.streams = map[string][]wire.LogLine{}
	}
	for _, line := range lines {
		name := line.Instance + "/" + string(line.Stream)
		stream := s.streams[name]
		if at, _ := slices.BinarySearchFunc(stream, line, func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) }); at == len(stream) {
			s.streams[name] = append(stream, line)
		} else if s.repeats++; stream[at] != line {
			s.t.Errorf("the store would skip %.300v, and has %.300v", line, stream[at])
		}
	}
	return nil
}

func (s *store) of(instance string) []wire.LogLine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.streams[instance+"/stdout"], s.streams[instance+"/stderr"], s.streams[instance+"/platform"])
}

func numbered(prefix string, count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprint(prefix, i)
	}
	return lines
}
