package logger

import (
	"bytes"
	"encoding/json"
	"time"

	"example.com/fission-bundle/internal/wire"
)

// record is one line of a container's log file.
type record struct {
	at     time.Time
	stream wire.LogStream
	// text is as it was printed. It has no line's end if the next record of its stream continues it.
	text []byte
}

// parseRecord reads a line, with its end, in either format. The text may share its bytes.
func parseRecord(line []byte) (r record, ok bool) {
	if line = bytes.TrimLeft(line, "\x00"); bytes.HasPrefix(line, []byte("{")) { // A power cut can leave zeros.
		r, ok = parseDocker(line)
	} else {
		r, ok = parseCRI(line)
	}
	// Other times do not fit the nanoseconds that are stored.
	return r, ok && (r.stream == wire.Stdout || r.stream == wire.Stderr) && r.at.Year() >= 1970 && r.at.Year() < 2262
}

// parseCRI reads "TIME STREAM TAGS TEXT". The first tag is F for the end of a line, and P for a part.
func parseCRI(line []byte) (r record, ok bool) {
	stamp, rest, _ := bytes.Cut(line, []byte(" "))
	stream, rest, _ := bytes.Cut(rest, []byte(" "))
	tags, text, ok := bytes.Cut(rest, []byte(" "))
	tag, _, _ := bytes.Cut(tags, []byte(":"))
	if string(tag) == "P" {
		text = bytes.TrimSuffix(text, []byte("\n"))
	} else if string(tag) != "F" {
		return r, false
	}
	r.stream, r.text = wire.LogStream(stream), text
	return r, ok && r.at.UnmarshalText(stamp) == nil
}

func parseDocker(line []byte) (record, bool) {
	var fields struct {
		Log    string
		Stream wire.LogStream
		Time   time.Time
	}
	err := json.Unmarshal(line, &fields)
	return record{fields.Time, fields.Stream, []byte(fields.Log)}, err == nil
}
