package buildermgr

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"example.com/fission-bundle/internal/redact"
)

// maxLogSize leaves a package with two literals well within what Kubernetes stores.
const maxLogSize = 64 << 10

// transcript is a build's output as it can be stored: its end only, in UTF-8, and without secrets.
type transcript struct {
	secrets []string

	mu sync.Mutex
	// held is the start of a character, or if there are secrets, of a line.
	held []byte
	text []byte
	cut  int64
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = append(t.held, p...)
	ready := bytes.LastIndexByte(t.held, '\n') + 1
	if len(t.secrets) == 0 || len(t.held)-ready > maxLogSize {
		ready = wholeCharacters(t.held)
	}
	t.keep(ready)
	return len(p), nil
}

// end says that no more is coming.
func (t *transcript) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keep(len(t.held))
}

// keep moves so many bytes from held to text.
func (t *transcript) keep(size int) {
	t.text = append(t.text, redact.Text(strings.ToValidUTF8(string(t.held[:size]), "\ufffd"), t.secrets)...)
	t.held = t.held[size:]
	if excess := len(t.text) - maxLogSize; excess > 0 {
		for !utf8.RuneStart(t.text[excess]) {
			excess++
		}
		t.text, t.cut = t.text[excess:], t.cut+int64(excess)
	}
}

// wholeCharacters is the length of text without a last character that is incomplete.
func wholeCharacters(text []byte) int {
	for start := max(len(text)-utf8.UTFMax+1, 0); start < len(text); start++ {
		if !utf8.FullRune(text[start:]) {
			return start
		}
	}
	return len(text)
}

// tail returns what is kept, and how many bytes came before it.
func (t *transcript) tail() (string, int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text), t.cut
}

func (t *transcript) length() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cut + int64(len(t.text))
}
