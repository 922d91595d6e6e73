package capture

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/fission-bundle/internal/wire"
)

// FuzzOutput holds any output to this: its lines can be stored, lose nothing but markers, and do not
// depend on how it was cut into writes. A tilde is short for most of a full line.
func FuzzOutput(f *testing.F) {
	f.Add("a\r\n\n\xff\x00é"+marker(noon(), 2, "r")+"b\n~~~é\nlast", uint16(6))
	f.Add("~~"+marker(noon().Add(-time.Hour), 1, "")+marker(noon(), 1, "text"), uint16(999))
	f.Fuzz(func(t *testing.T, short string, size uint16) {
		text := strings.Replace(short, "~", strings.Repeat("x", wire.MaxLogLine-2), 4)
		split := func(size int) []wire.LogLine {
			s, lines := collect(State{})
			for part := range slices.Chunk([]byte(text), size) {
				s.Write(noon(), part)
			}
			s.Flush()
			return *lines
		}
		lines := split(len(text) + 1)
		if !reflect.DeepEqual(lines, split(int(size)+1)) {
			t.Fatal("the lines depend on the writes")
		}
		var joined strings.Builder
		var last time.Time
		for _, line := range lines {
			if len(line.Message) > wire.MaxLogLine || !utf8.ValidString(line.Message) || strings.ContainsAny(line.Message, "\x00\n") ||
				!line.Time.After(last) || line.Time.Sub(noon()).Abs() > maxSkew+time.Second || line.RequestID != "" && !isRequestID(line.RequestID) {
				t.Fatalf("after %v comes %.200v", last, line)
			}
			last = line.Time
			joined.WriteString(line.Message + map[bool]string{false: "\n"}[line.Partial])
		}
		if !strings.Contains(text, markerStart) && (joined.String() != escaped(text) || WithoutMarkers(text) != text) {
			t.Errorf("the lines make up %.200q", joined.String())
		}
	})
}

func escaped(text string) string {
	var out bytes.Buffer
	for text = strings.ReplaceAll(text, "\r\n", "\n"); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[0])
		} else {
			out.WriteRune(r)
		}
		if text = text[size:]; text == "" && r != '\n' {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// FuzzMarkers holds a marker to being read as it was written, whatever another process left before it.
func FuzzMarkers(f *testing.F) {
	f.Add("open", int64(1), uint16(0), "r")
	f.Add("\x1efission", int64(-1), uint16(9), "a b")
	f.Add(markerStart, int64(1), uint16(0), "")
	f.Fuzz(func(t *testing.T, open string, microseconds int64, more uint16, id string) {
		want := Marker{time.UnixMicro(microseconds).UTC(), int(more) + 1, id}
		line := want.AppendTo([]byte(open))
		if !isRequestID(id) {
			want.RequestID = ""
		}
		if before, got, found := cutMarker(line[:len(line)-1]); !found || string(before) != open || got != want {
			t.Errorf("read %q and %+v from %q", before, got, line)
		}
	})
}
