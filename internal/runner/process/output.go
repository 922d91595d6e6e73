package process

import (
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/redact"
	"example.com/fission-bundle/internal/wire"
)

// lastWordsSize is how much of its latest output explains an instance's end.
const lastWordsSize = 2 << 10

// output is what one instance prints.
type output struct {
	config         *Config
	instance       string
	stdout, stderr stream

	// mu covers the streams too.
	mu sync.Mutex
	// log is nil until the instance has a function.
	echo, log *capture.Source
	// sensitive values are not printed. Until the code has loaded, nor are parts of them.
	sensitive []string
	loaded    bool
}

// stream is an instance's stdout or stderr.
type stream struct {
	of       *output
	splitter capture.Splitter
	// latest are its last lines, and latestSize their bytes.
	latest     []words
	latestSize int
}

type words struct {
	at   time.Time
	text string
}

func newOutput(config *Config, instance string) *output {
	o := &output{config: config, instance: instance, echo: config.Echo.Source(wire.LogLine{Instance: instance})}
	for name, s := range map[wire.LogStream]*stream{wire.Stdout: &o.stdout, wire.Stderr: &o.stderr} {
		s.of, s.splitter = o, capture.Splitter{Stream: wire.LogLine{Stream: name}, Emit: s.emit, Conceal: o.conceal}
	}
	return o
}

// assign is for an instance that is about to load a function.
func (o *output) assign(function *metav1.ObjectMeta, sensitive []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	shared := wire.LogLine{Namespace: function.Namespace, Function: function.Name, FunctionUID: function.UID, Instance: o.instance}
	o.echo, o.log, o.sensitive = o.config.Echo.Source(shared), o.config.Logs.Source(shared), sensitive
}

func (o *output) markLoaded() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loaded = true
}

func (o *output) hasLoaded() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.loaded
}

func (o *output) conceal(text string) string {
	if o.loaded {
		return redact.Line(text, o.sensitive)
	}
	return redact.Text(text, o.sensitive)
}

func (o *output) flush() {
	o.stdout.splitter.Flush()
	o.stderr.splitter.Flush()
}

func (s *stream) Write(text []byte) (int, error) {
	at := time.Now()
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.splitter.Write(at, text)
	return len(text), nil
}

func (s *stream) emit(line wire.LogLine) {
	s.of.echo.Add(line)
	s.of.log.Add(line)
	s.latest, s.latestSize = append(s.latest, words{line.Time, line.Message}), s.latestSize+len(line.Message)+1
	for s.latestSize-len(s.latest[0].text) > lastWordsSize {
		s.latest, s.latestSize = s.latest[1:], s.latestSize-len(s.latest[0].text)-1
	}
}

// note needs mu.
func (o *output) note(at time.Time, message string) {
	o.log.Add(wire.LogLine{Time: at, Stream: wire.PlatformStream, Message: message})
}

// finish emits lines that have no end, and then the platform's note, if there is one. It returns the
// instance's last words.
func (o *output) finish(note string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	latest, at := slices.Concat(o.stdout.latest, o.stderr.latest), time.Now()
	slices.SortStableFunc(latest, func(a, b words) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, line := range latest {
		text.WriteString(line.text + "\n")
		at = capture.After(line.at, at)
	}
	if note != "" {
		o.note(at, note)
	}
	return strings.ToValidUTF8(text.String()[max(0, text.Len()-lastWordsSize):], "")
}
