// Package redact takes secret values out of text that a function's code has had a hand in.
package redact

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
)

const (
	// mark stands where a value was.
	mark = "[secret]"
	// stretch is the length from which a part of a value is recognised.
	stretch = 8
	// shortest is the length below which a value is in many texts by chance.
	shortest = 4
)

// Text returns the text without the values, as they are or in a common encoding. Errors quote parts
// of values, escape some characters, and are cut short, so it takes out parts too.
func Text(text string, values []string) string {
	if len(values) == 0 {
		return text
	}
	m := newMask(text)
	starts := map[string][]int{}
	for i := 0; i+stretch <= len(text); i++ {
		if part := text[i : i+stretch]; strings.Count(part, " ") < stretch/2 { // A trace and a value may both be indented.
			starts[part] = append(starts[part], i)
		}
	}
	for _, value := range values {
		for form := range forms(value) {
			m.hideEach(form)
			for i := 0; i+stretch <= len(form); i++ {
				if found := starts[form[i:i+stretch]]; found != nil {
					for _, start := range found {
						m.hide(start, stretch)
					}
					delete(starts, form[i:i+stretch])
				}
			}
		}
	}
	return m.String()
}

// Line is for a line of a running function's output. It is quick, and takes out less than Text: whole
// values that are not very short, as they are or quoted, and a long line of a value that has several.
func Line(line string, values []string) string {
	if len(values) == 0 {
		return line
	}
	m, trimmed := newMask(line), strings.TrimSpace(line)
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortest && len(value) <= len(line) {
			m.hideEach(value)
			for _, form := range escaped(value) {
				m.hideEach(form)
			}
		}
		if len(trimmed) >= 2*stretch && strings.Contains(value, trimmed) {
			m.hideEach(trimmed)
		}
	}
	return m.String()
}

func forms(value string) map[string]bool {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < 2 { // Hiding it would say as much.
		return nil
	}
	all := map[string]bool{trimmed: true, url.QueryEscape(trimmed): true, base64.StdEncoding.EncodeToString([]byte(value)): true}
	for _, form := range escaped(trimmed) {
		all[form] = true
	}
	return all
}

// escaped returns a value as languages print it between double quotes and between single ones, if that differs.
func escaped(value string) []string {
	if !strings.ContainsAny(value, "\"'\\\n\r\t") {
		return nil
	}
	double := strconv.Quote(value)
	double = double[1 : len(double)-1]
	return []string{double, strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(double)}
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
