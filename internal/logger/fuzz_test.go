package logger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/fission-bundle/internal/wire"
)

// FuzzRecords holds a line that is read to having a stream and a time that can be stored, and any
// text to being read back from both formats.
func FuzzRecords(f *testing.F) {
	for _, line := range []string{
		"2030-01-01T12:00:00.123456789Z stdout F text", "2261-12-31T23:59:59-23:59 stderr P:x  part", "1970-01-01T00:00:00Z stdout F ",
		"\x00\x00" + `{"log":"a\u00e9\n","stream":"stderr","time":"2030-01-01T12:00:00Z"}`,
	} {
		f.Add([]byte(line))
	}
	at := time.Date(2030, 1, 1, 12, 0, 0, 1, time.UTC)
	f.Fuzz(func(t *testing.T, text []byte) {
		text, _, _ = bytes.Cut(text, []byte("\n"))
		if r, ok := parseRecord(fmt.Appendf(nil, "%s\n", text)); ok {
			if r.stream != wire.Stdout && r.stream != wire.Stderr || r.at.UnixNano() < 0 || !time.Unix(0, r.at.UnixNano()).Equal(r.at) {
				t.Errorf("read %+v", r)
			}
		}
		stamp := at.Format(time.RFC3339Nano)
		forms := map[string]string{stamp + " stderr F " + string(text): string(text) + "\n", stamp + " stderr P " + string(text): string(text)}
		if utf8.Valid(text) {
			docker, _ := json.Marshal(map[string]string{"log": string(text), "stream": "stderr", "time": stamp})
			forms[string(docker)] = string(text)
		}
		for line, want := range forms {
			if r, ok := parseRecord([]byte(line + "\n")); !ok || string(r.text) != want || r.stream != wire.Stderr || !r.at.Equal(at) {
				t.Errorf("read %+v from %q", r, line)
			}
		}
	})
}
