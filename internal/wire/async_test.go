package wire

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestContentIsTextOnlyIfJSONKeepsItShortAndWhole(t *testing.T) {
	for body, want := range map[string]Content{
		"a\tb\n":     {Text: "a\tb\n"},
		"caféé":      {Text: "café", Truncated: true},
		"a\x00":      {Binary: []byte("a\x00")},
		"\xffbcdefg": {Binary: []byte("\xffbcdef"), Truncated: true},
	} {
		testkit.Same(t, body, NewContent("", []byte(body), 6), want)
	}
}
