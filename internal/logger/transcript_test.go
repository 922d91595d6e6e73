package logger

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// A container prints, its files are rotated and compressed, and the logger reads, saves and crashes, in any order.
func TestEveryLineIsStoredOnce(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	rapid.Check(t, func(r *rapid.T) {
		n := newNode(t)
		newPod := n.pod
		if rapid.Bool().Draw(r, "Docker") {
			newPod = n.dockerPod
		}
		p := newPod("hello")
		var (
			reading       *transcript
			stored, saved checkpoint
			uncompressed  []string
			printed       = map[wire.LogStream]string{}
		)
		restart := func() {
			if reading != nil {
				reading.trail.close()
			}
			files := &trail{dir: p.path("node")}
			testkit.Must(t, files.look())
			reading, stored = newTranscript(files, saved, wire.LogLine{Instance: p.name}, false), saved
		}
		send := func() (more bool) {
			testkit.Must(t, reading.trail.look())
			more = reading.read()
			lines, point := reading.take()
			testkit.Must(t, n.store.Append(t.Context(), lines))
			stored = point
			return more
		}
		write := func(stream wire.LogStream, text string, between func()) {
			record := p.record(stream, text)
			p.raw(record[:len(record)/2])
			between()
			p.raw(record[len(record)/2:])
			printed[stream] += text
		}
		streams, nothing := rapid.SampledFrom([]wire.LogStream{wire.Stdout, wire.Stderr}), func() {}
		texts := rapid.Custom(func(r *rapid.T) string {
			return fmt.Sprint(n.latestRecord.UnixMilli()%1000, strings.Repeat("é", rapid.SampledFrom([]int{0, 3, 9000}).Draw(r, "length")),
				rapid.SampledFrom([]string{"\n", ""}).Draw(r, "end"))
		})
		saved.Through = n.tick()
		restart()
		defer func() { reading.trail.close() }()
		r.Repeat(map[string]func(*rapid.T){
			"print":           func(r *rapid.T) { write(streams.Draw(r, "stream"), texts.Draw(r, "text"), nothing) },
			"print, and read": func(r *rapid.T) { write(streams.Draw(r, "stream"), texts.Draw(r, "text"), func() { send() }) },
			"mark": func(r *rapid.T) {
				stream := streams.Draw(r, "stream")
				if text := printed[stream]; text == "" || strings.HasSuffix(text, "\n") {
					p.write(stream, string(capture.Marker{Time: n.tick(), Lines: 1, RequestID: "call"}.AppendTo(nil)))
					send()
					write(stream, "marked\n", nothing)
				}
			},
			"rotate": func(*rapid.T) { uncompressed = append(uncompressed, p.rotate()) },
			"compress": func(*rapid.T) {
				if len(uncompressed) > 0 && !p.underDocker() {
					p.compress(uncompressed[0])
					uncompressed = uncompressed[1:]
				}
			},
			"read":  func(*rapid.T) { send() },
			"save":  func(*rapid.T) { saved = stored },
			"crash": func(*rapid.T) { restart() },
		})
		write(wire.Stdout, "\n", nothing)
		write(wire.Stderr, "\n", nothing)
		for more := true; more; {
			more = send()
		}

		got, lines := map[wire.LogStream]string{}, n.store.of(p.name)
		for _, line := range lines {
			if got[line.Stream] += line.Message; !line.Partial {
				got[line.Stream] += "\n"
			}
		}
		for _, stream := range []wire.LogStream{wire.Stdout, wire.Stderr, wire.PlatformStream} {
			if short := strings.NewReplacer("é", ""); got[stream] != printed[stream] {
				r.Fatalf("%s has %q, not %q", stream, short.Replace(got[stream]), short.Replace(printed[stream]))
			}
		}
		if slices.ContainsFunc(lines, func(line wire.LogLine) bool { return (line.Message == "marked") != (line.RequestID == "call") }) {
			r.Fatal("a request id is on the wrong line")
		}
	})
}
