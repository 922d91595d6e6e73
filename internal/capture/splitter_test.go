package capture

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func noon() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

func marker(at time.Time, lines int, id string) string {
	return string(Marker{at, lines, id}.AppendTo(nil))
}

// collect returns a Splitter, and where its lines go.
func collect(state State) (*Splitter, *[]wire.LogLine) {
	var lines []wire.LogLine
	return &Splitter{State: state, Emit: func(line wire.LogLine) { lines = append(lines, line) }}, &lines
}

func TestSplitter(t *testing.T) {
	full := strings.Repeat("x", wire.MaxLogLine)
	for name, test := range map[string]struct {
		text string
		// want has a line's request id before a colon, and a plus after a piece that is continued.
		want []string
	}{
		"line ends":              {"a\r\n\nb\rc\nlast", []string{":a", ":", ":b\rc", ":last"}},
		"bytes":                  {"\xff\x00é\xe2\x82\n\uFFFD\n", []string{`:\xff\x00é\xe2\x82`, ":\uFFFD"}},
		"a line that just fits":  {full + "\r\n", []string{":" + full}},
		"a character at the cut": {full[1:] + "é\n", []string{":" + full[1:] + "+", ":é"}},
		"an escape at the cut":   {full[1:] + "\xff\n", []string{":" + full[1:] + "+", `:\xff`}},
		"a marker's lines":       {marker(noon(), 2, "r") + "a\n" + full + "b\nc\n", []string{"r:a", "r:" + full + "+", "r:b", ":c"}},
		"a marker as text":       {marker(noon(), 1, "r") + "\x1efission1 1 1 forged\nb\n", []string{"r:\x1efission1 1 1 forged", ":b"}},
		"a marker after text":    {"open" + marker(noon(), 1, "r") + "a\n", []string{":open", "r:a"}},
		"further fields":         {"\x1efission1 1 1 r more\na\n", []string{"r:a"}},
		"no marker":              {"\x1efission1 x 1\n\x1efission1 1 0\n\x1efission2 1 1\n", []string{":\x1efission1 x 1", ":\x1efission1 1 0", ":\x1efission2 1 1"}},
	} {
		s, lines := collect(State{})
		s.Write(noon(), []byte(test.text))
		s.Flush()
		var got []string
		for _, line := range *lines {
			got = append(got, line.RequestID+":"+line.Message+map[bool]string{true: "+"}[line.Partial])
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %.60q, want %.60q", name, got, test.want)
		}
	}
}

func TestAMarkersTimeCountsOnlyIfItIsNear(t *testing.T) {
	s, lines := collect(State{})
	earlier := noon().Add(-time.Second)
	s.Write(noon(), []byte(marker(earlier, 2, "")+"a\nb\n"+marker(noon().Add(time.Hour), 1, "")+"c\n"+marker(earlier, 1, "")+"d\n"))
	for i, want := range []time.Time{earlier, earlier.Add(1), noon(), noon().Add(1)} {
		testkit.Same(t, (*lines)[i].Message, (*lines)[i].Time, want)
	}
}

func TestASecretIsConcealedAcrossACut(t *testing.T) {
	for before := wire.MaxLogLine - 7; before < 3*wire.MaxLogLine; before += wire.MaxLogLine {
		s, lines := collect(State{})
		s.Conceal = strings.NewReplacer("open-sesame", "[secret]").Replace
		for part := range slices.Chunk([]byte(strings.Repeat("x", before)+"open-sesame\n"), 4) {
			s.Write(noon(), part)
		}
		var joined strings.Builder
		for _, line := range *lines {
			joined.WriteString(line.Message)
		}
		testkit.Same(t, "the end", strings.TrimLeft(joined.String(), "x"), "[secret]")
	}
}

func TestWithoutMarkers(t *testing.T) {
	testkit.Same(t, "text", WithoutMarkers(marker(noon(), 1, "r")+"a\nopen"+marker(noon(), 1, "")+"b"), "a\nopen\nb")
}

// randomOutput returns what a function might print, and its lines as the log should have them once
// their pieces are joined, each after its request id.
func randomOutput(random *rand.Rand) (text []byte, want []string) {
	parts := [][2]string{{"a", "a"}, {" ", " "}, {"é", "é"}, {"😀", "😀"}, {"\xff", `\xff`}, {"\x00", `\x00`}, {"\xe2\x82.", `\xe2\x82.`}, {"\r.", "\r."}, {"\x1e", "\x1e"}}
	for group := range 8 {
		id, count := "", 1+random.IntN(3)
		if random.IntN(2) == 0 {
			id = fmt.Sprint("request-", group)
			text = append(text, marker(noon().Add(time.Duration(random.Int64N(1e9))), count, id)...)
		}
		for range count {
			shown := []byte(id + ":")
			for range []int{0, 1, 10, 10, 100, random.IntN(2 * wire.MaxLogLine)}[random.IntN(6)] {
				part := parts[random.IntN(len(parts))]
				text, shown = append(text, part[0]...), append(shown, part[1]...)
			}
			text, want = append(text, []string{"\n", "\r\n"}[random.IntN(2)]...), append(want, string(shown))
		}
	}
	return append(text, "no end"...), append(want, ":no end")
}

func TestAnyOutputIsKeptWholeHoweverItIsRead(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		text, want := randomOutput(random)
		s, atOnce := collect(State{})
		s.Write(noon(), text)
		s.Flush()

		var got []string
		var last wire.LogLine
		for _, line := range *atOnce {
			if len(line.Message) > wire.MaxLogLine || !utf8.ValidString(line.Message) || !line.Time.After(last.Time) {
				t.Fatalf("seed %d: a line of %d bytes at %v follows one at %v: %.60q", seed, len(line.Message), line.Time, last.Time, line.Message)
			}
			if !last.Partial {
				got = append(got, line.RequestID+":")
			}
			got[len(got)-1] += line.Message
			last = line
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %.40q, want %.40q", seed, got, want)
		}

		// Again in parts, by a Splitter that is replaced whenever its State is all there is to it.
		s, inParts := collect(State{})
		for len(text) > 0 {
			size := min(len(text), 1+random.IntN(1<<random.IntN(14)))
			s.Write(noon(), text[:size])
			if text = text[size:]; s.Idle() {
				stored, err := json.Marshal(s.State)
				testkit.Must(t, err)
				s = &Splitter{Emit: s.Emit}
				testkit.Must(t, json.Unmarshal(stored, &s.State))
			}
		}
		if s.Flush(); !reflect.DeepEqual(*inParts, *atOnce) {
			t.Fatalf("seed %d: the lines differ when it is read in parts", seed)
		}
	}
}
