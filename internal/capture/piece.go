package capture

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/fission-bundle/internal/wire"
)

// cutPiece takes as many characters from a text as fit in a line of the log. NUL, and bytes that are
// not UTF-8, become escapes such as \xff.
func cutPiece(text string) (piece, rest string) {
	if len(text) <= wire.MaxLogLine && utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text, ""
	}
	var kept strings.Builder
	kept.Grow(min(len(text), wire.MaxLogLine))
	for text != "" {
		character, size := utf8.DecodeRuneInString(text)
		shown := text[:size]
		if character == 0 || character == utf8.RuneError && size == 1 {
			shown = fmt.Sprintf(`\x%02x`, text[0])
		}
		if kept.Len()+len(shown) > wire.MaxLogLine {
			break
		}
		kept.WriteString(shown)
		text = text[size:]
	}
	return kept.String(), text
}
