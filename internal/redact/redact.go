// Package redact takes secret values out of text that a function's code has had a hand in.
package redact

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
)

const (
	// Mark stands where a value was.
	Mark = "[secret]"
	// stretch is the length from which a part of a value is recognised. Errors quote parts, escape
	// some characters, and are cut short.
	stretch = 8
	// shortest is the length below which a value is found only as a word: it is in many by chance.
	shortest = 4
)

// Text returns the text without the values, as they are or in a common encoding.
func Text(text string, values []string) string {
	if len(values) == 0 {
		return text
	}
	hidden := make([]bool, len(text))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	starts := map[string][]int{}
	for i := 0; i+stretch <= len(text); i++ {
		starts[text[i:i+stretch]] = append(starts[text[i:i+stretch]], i)
	}
	for _, value := range values {
		for form := range forms(value) {
			for i := 0; i+stretch <= len(form); i++ {
				part := form[i : i+stretch]
				if found := starts[part]; found != nil && strings.TrimSpace(part) != "" { // Both may be indented.
					for _, start := range found {
						hide(start, stretch)
					}
					delete(starts, part)
				}
			}
			for i := 0; form != "" && len(form) < stretch && i < len(text); i++ {
				if strings.HasPrefix(text[i:], form) && (len(form) >= shortest || !inWord(text, i-1) && !inWord(text, i+len(form))) {
					hide(i, len(form))
				}
			}
		}
	}
	var result strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			result.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			result.WriteString(Mark)
		}
	}
	return strings.ToValidUTF8(result.String(), "")
}

func forms(value string) map[string]bool {
	trimmed := strings.TrimSpace(value)
	quoted := strconv.Quote(trimmed)
	return map[string]bool{
		trimmed: true, quoted[1 : len(quoted)-1]: true, url.QueryEscape(trimmed): true, base64.StdEncoding.EncodeToString([]byte(value)): true,
	}
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
}

// Error returns an error that wraps err, and whose text lacks the values.
func Error(err error, values []string) error {
	if err == nil || len(values) == 0 {
		return err
	}
	return &redacted{err, Text(err.Error(), values)}
}

type redacted struct {
	cause error
	text  string
}

func (r *redacted) Error() string { return r.text }
func (r *redacted) Unwrap() error { return r.cause }
