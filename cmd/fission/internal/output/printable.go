package output

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes what a terminal would act on, but for line ends and tabs.
func Printable(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

// OneLine escapes those too.
func OneLine(text string) string { return escape(text, "") }

func escape(text, except string) string {
	var escaped strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(except, r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
