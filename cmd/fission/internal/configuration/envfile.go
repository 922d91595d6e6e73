package configuration

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/fission-bundle/cmd/fission/internal/textfile"
	"example.com/fission-bundle/internal/kinds"
)

// entry is one KEY=VALUE of an env file.
type entry struct {
	key, value string
	line       int
}

// parseEnvFile reads the form that shells, Compose and the dotenv libraries have in common. It
// expands no variables. Its errors give a line's number, and nothing of its text.
func parseEnvFile(content []byte) ([]entry, error) {
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(text, "\n")
	var entries []entry
	for i := 0; i < len(lines); {
		line := strings.TrimLeftFunc(lines[i], isBlank)
		if line == "" || line[0] == '#' {
			i++
			continue
		}
		e, taken, err := parseEntry(line, lines[i+1:])
		if e.line = i + 1; err != nil {
			return nil, fmt.Errorf("line %d %w", e.line, err)
		}
		entries, i = append(entries, e), i+1+taken
	}
	return entries, nil
}

// isBlank includes the byte-order mark, which files that were joined have in their midst.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// parseEntry also returns how many of the following lines a quoted value has taken.
func parseEntry(line string, following []string) (e entry, taken int, err error) {
	key, value, isPair := strings.Cut(line, "=")
	if words := strings.FieldsFunc(key, isBlank); len(words) == 1 || len(words) == 2 && strings.EqualFold(words[0], "export") {
		e.key = words[len(words)-1]
	}
	switch trimmed := strings.TrimLeftFunc(value, isBlank); {
	case !isPair:
		return e, 0, errors.New("has no '='; write KEY=VALUE, put a value of several lines in quotes, or begin a comment with '#'")
	case !kinds.ValidKey(e.key):
		return e, 0, errors.New("has a bad key, which " + kinds.KeyRule)
	case strings.HasPrefix(trimmed, `"`), strings.HasPrefix(trimmed, `'`):
		e.value, taken, err = unquote(trimmed, following)
	case strings.HasPrefix(trimmed, "“"), strings.HasPrefix(trimmed, "‘"):
		return e, 0, errors.New(`has a value in curly quotes; use straight ones (" or '), around the curly ones if those are meant`)
	default:
		e.value = strings.TrimFunc(cutComment(value), isBlank)
	}
	if err == nil && (!utf8.ValidString(e.value) || strings.Contains(e.value, "\x00")) {
		err = errors.New("is not UTF-8 text; save the file as UTF-8, or give binary content with --from-file")
	}
	return e, taken, err
}

// cutComment removes what follows a '#' that has a blank before it.
func cutComment(text string) string {
	for i := 1; i < len(text); i++ {
		if text[i] == '#' && (text[i-1] == ' ' || text[i-1] == '\t') {
			return text[:i]
		}
	}
	return text
}

// unquote reads a value up to its closing quote. Only double quotes have escapes, and a backslash
// before any other character stays.
func unquote(text string, following []string) (value string, taken int, err error) {
	quote, text := text[0], text[1:]
	escapes := map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', '"': '"', '\\': '\\', '$': '$'}
	var read strings.Builder
	for {
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case c == '\\' && quote == '"' && i+1 < len(text) && escapes[text[i+1]] != 0:
				i++
				read.WriteByte(escapes[text[i]])
			case c != quote:
				read.WriteByte(c)
			default:
				if rest := strings.TrimFunc(text[i+1:], isBlank); rest != "" && rest[0] != '#' {
					return "", 0, errors.New("has a quote that is not closed at the end of its value; close it, or put the whole value in the other kind of quotes")
				}
				return read.String(), taken, nil
			}
		}
		if taken == len(following) {
			return "", 0, errors.New("has a quote that is never closed")
		}
		read.WriteByte('\n')
		text, taken = following[taken], taken+1
	}
}
