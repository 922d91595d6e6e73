// Package tokens holds a credential that can be replaced while it is in use.
package tokens

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
)

// Ring is the tokens of one credential. The first is the one that is sent, and that signs. All are
// accepted, so that a new one can be made known everywhere before anything uses it. A nil Ring has none.
type Ring struct{ held atomic.Pointer[[]string] }

// Of returns a ring of the tokens that are not empty.
func Of(tokens ...string) *Ring {
	r := new(Ring)
	r.Replace(slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return token == "" }))
	return r
}

// Replace takes over tokens, none of which may be empty.
func (r *Ring) Replace(tokens []string) { r.held.Store(&tokens) }

// All returns the tokens, which must not be altered.
func (r *Ring) All() []string {
	if r == nil {
		return nil
	}
	return *r.held.Load()
}

// Current returns the first token, or is empty if there is none.
func (r *Ring) Current() string {
	if all := r.All(); len(all) > 0 {
		return all[0]
	}
	return ""
}

// Accepts reports whether given is one of the tokens.
func (r *Ring) Accepts(given string) bool {
	return slices.ContainsFunc(r.All(), func(token string) bool { return Equal(given, token) })
}

// Equal compares secrets in a time that tells nothing of either.
func Equal(a, b string) bool {
	first, second := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(first[:], second[:]) == 1
}

// Parse reads the content of a token file. Its errors quote none of it.
func Parse(content []byte) (tokens []string, err error) {
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		token := strings.TrimSpace(line)
		if strings.ContainsFunc(token, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return nil, errors.New("it must hold one token on each line, and nothing else")
		} else if token != "" {
			tokens = append(tokens, token)
		}
	}
	if tokens == nil {
		return nil, errors.New("it holds no token")
	}
	return tokens, nil
}
