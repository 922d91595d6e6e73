package configuration

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"example.com/fission-bundle/internal/testkit"
)

const sample = `# A comment
plain=a=b#c

 export  spaced = two words   # and a comment
empty=
blank= # nothing
single='$x \n "é" # kept'
double="say \"hi\"\tC:\dir\\" # comment
several="one
  two"
export=yes
`

func inUTF16(text string, order binary.AppendByteOrder) (content []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		content = order.AppendUint16(content, unit)
	}
	return content
}

func TestAnEnvFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	for how, content := range map[string][]byte{
		"plainly":                []byte(sample),
		"with no last newline":   []byte(strings.TrimSpace(sample)),
		"with CR":                []byte(strings.ReplaceAll(sample, "\n", "\r")),
		"in capitals":            []byte(strings.Replace(sample, "export ", "EXPORT ", 1)),
		"with CRLF made twice":   []byte(strings.ReplaceAll(sample, "\n", "\r\r\n")),
		"by Notepad":             []byte("\ufeff" + windows),
		"by PowerShell":          inUTF16("\ufeff"+windows, binary.LittleEndian),
		"big-endian, and no BOM": inUTF16(sample, binary.BigEndian),
	} {
		entries, err := parseEnvFile(content)
		testkit.Must(t, err)
		got := map[string]string{}
		for _, e := range entries {
			got[e.key] = e.value
		}
		testkit.Same(t, "saved "+how, got, map[string]string{
			"plain": "a=b#c", "spaced": "two words", "empty": "", "blank": "", "single": `$x \n "é" # kept`,
			"double": "say \"hi\"\tC:\\dir\\", "several": "one\n  two", "export": "yes",
		})
	}
}

func TestABadLineIsNamedAndNotQuoted(t *testing.T) {
	for line, want := range map[string]string{
		"hunter2":              "has no '='",
		"hunter2 or so=":       "has a bad key",
		"=hunter2":             "has a bad key",
		`k="hunter2`:           "has a quote that is never closed",
		"k=\"hunter2\nb=\"c\"": "has a quote that is not closed at the end",
		"k=“hunter2”":          "has a value in curly quotes",
		"k=hunter2\xe9":        "is not UTF-8",
	} {
		_, err := parseEnvFile([]byte("a='1\r\n2'\r\n" + line))
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "line 3 "+want) || strings.Contains(text, "hunter2") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}
