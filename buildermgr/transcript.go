package buildermgr

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxLogSize leaves a package with two literals well within what Kubernetes stores.
	maxLogSize = 64 << 10
	// minSecretSize spares values such as 1 and no: blanking those would garble a log, and show what they are.
	minSecretSize = 4
	concealed     = "[secret]"
)

// transcript is a build's output as it can be stored: its end only, in UTF-8, and without secrets.
type transcript struct {
	mu sync.Mutex
	// secrets are in order of length, longest first, since one may begin with another.
	secrets [][]byte
	// held may be the start of a secret or of a character. The next write will tell.
	held []byte
	text []byte
	cut  int64
}

// hide comes before the output that might have the values.
func (t *transcript) hide(values ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minSecretSize {
			t.secrets = append(t.secrets, []byte(value))
		}
	}
	slices.SortFunc(t.secrets, func(a, b []byte) int { return len(b) - len(a) })
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.take(append(t.held, p...), false)
	return len(p), nil
}

// end says that no more is coming.
func (t *transcript) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.take(t.held, true)
}

func (t *transcript) take(rest []byte, last bool) {
	for len(rest) > 0 && (last || !t.undecided(rest)) {
		char, size := utf8.DecodeRune(rest)
		if i := slices.IndexFunc(t.secrets, func(secret []byte) bool { return bytes.HasPrefix(rest, secret) }); i >= 0 {
			t.text, size = append(t.text, concealed...), len(t.secrets[i])
		} else {
			t.text = utf8.AppendRune(t.text, char)
		}
		rest = rest[size:]
	}
	t.held = bytes.Clone(rest)
	if excess := len(t.text) - maxLogSize; excess > 0 {
		for !utf8.RuneStart(t.text[excess]) {
			excess++
		}
		t.text, t.cut = t.text[excess:], t.cut+int64(excess)
	}
}

func (t *transcript) undecided(rest []byte) bool {
	return !utf8.FullRune(rest) ||
		slices.ContainsFunc(t.secrets, func(secret []byte) bool { return len(rest) < len(secret) && bytes.HasPrefix(secret, rest) })
}

// conceal takes the secrets out of a message.
func (t *transcript) conceal(message string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	other := transcript{secrets: t.secrets}
	other.take([]byte(message), true)
	return string(other.text)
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
