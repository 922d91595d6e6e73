package archive

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"example.com/fission-bundle/internal/depot"
)

const barWidth = 25

// progress is a reader that draws a bar of how much has been read.
type progress struct {
	content io.Reader
	verb    string
	size    int64

	// mu is needed since an HTTP client reads from a goroutine of its own, even after it has failed.
	mu sync.Mutex
	// terminal is nil if nothing is to be drawn.
	terminal io.Writer
	read     int64
	// percent is what the bar shows, or -1 before it is drawn.
	percent int64
}

func newProgress(terminal io.Writer, verb string, content io.Reader, size int64) *progress {
	return &progress{content: content, verb: verb, size: size, terminal: terminal, percent: -1}
}

func (p *progress) Read(data []byte) (int, error) {
	n, err := p.content.Read(data)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.read += int64(n); p.terminal == nil || p.size <= 0 {
		return n, err
	}
	if percent := min(100*p.read/p.size, 100); percent != p.percent {
		p.percent = percent
		bar := strings.Repeat("#", int(percent*barWidth/100))
		fmt.Fprintf(p.terminal, "\r%s [%-*s] %3d%% of %s", p.verb, barWidth, bar, percent, depot.FormatSize(p.size))
	}
	return n, err
}

// finish ends the bar's line.
func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal != nil && p.percent >= 0 {
		fmt.Fprintln(p.terminal)
	}
	p.terminal = nil
}
