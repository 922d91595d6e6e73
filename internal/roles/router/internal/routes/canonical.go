package routes

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// canonical gives all spellings of a path one form, so that /caf%C3%A9 matches /café. It decodes
// escapes, except those of the slash, which would change the segments, of the percent sign, and of
// what is not printable text.
func canonical(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	const hex = "0123456789ABCDEF"
	var out []byte
	for rest := path; rest != ""; {
		// Gather a run of escapes, since one character may take several.
		var run []byte
		for len(rest) >= 3 && rest[0] == '%' {
			b, err := strconv.ParseUint(rest[1:3], 16, 8)
			if err != nil {
				break
			}
			run, rest = append(run, byte(b)), rest[3:]
		}
		if run == nil {
			if run, rest = []byte{rest[0]}, rest[1:]; run[0] != '%' {
				out = append(out, run[0])
				continue
			}
		}
		for len(run) > 0 {
			char, size := utf8.DecodeRune(run)
			if char == '/' || char == '%' || char < ' ' || char == utf8.RuneError && size == 1 {
				out = append(out, '%', hex[run[0]>>4], hex[run[0]&15])
			} else {
				out = append(out, run[:size]...)
			}
			run = run[size:]
		}
	}
	return string(out)
}
