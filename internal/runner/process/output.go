package process

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"example.com/fission-bundle/internal/redact"
)

const (
	// maxLine is where a longer line is broken.
	maxLine = 16 << 10
	// lastWordsSize is how much of its latest output explains an instance's end.
	lastWordsSize = 2 << 10
)

// sharedOutput keeps the lines of different instances apart.
type sharedOutput struct {
	mu sync.Mutex
	to io.Writer
}

func (s *sharedOutput) print(label, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(s.to, "[%s] %s\n", label, line)
}

// output is one instance's stdout and stderr.
type output struct {
	shared *sharedOutput

	mu        sync.Mutex
	label     string
	partial   []byte
	lastWords []byte
	// sensitive values are not printed. Until the code has loaded, nor are parts of them.
	sensitive []string
	loaded    bool
}

// assign is for an instance that is about to load a function.
func (o *output) assign(label string, sensitive []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.label, o.sensitive = label, sensitive
}

func (o *output) markLoaded() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loaded = true
}

func (o *output) printPartial() {
	conceal := redact.Text
	if o.loaded {
		conceal = redact.Line
	}
	o.shared.print(o.label, conceal(string(o.partial), o.sensitive))
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastWords = append(o.lastWords, text...)
	o.lastWords = o.lastWords[max(0, len(o.lastWords)-lastWordsSize):]
	for piece := range bytes.Lines(text) {
		line, whole := bytes.CutSuffix(piece, []byte("\n"))
		if o.partial = append(o.partial, line...); whole || len(o.partial) >= maxLine {
			o.printPartial()
			o.partial = o.partial[:0]
		}
	}
	return len(text), nil
}

// finish prints a last line that has no end, and returns the instance's last words.
func (o *output) finish() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.partial) > 0 {
		o.printPartial()
	}
	return string(o.lastWords)
}
