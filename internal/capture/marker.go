package capture

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

const (
	// markerStart is a record separator, which terminals do not show, and the format's version.
	markerStart = "\x1efission1 "
	// maxMarker is the most bytes in a marker's line.
	maxMarker = 256
	// maxSkew is how far a marker's time may be from when it was read, and still be believed.
	maxSkew = 5 * time.Second
)

// Marker is a line by which a runtime describes those that follow it in the same write:
//
//	\x1efission1 MICROSECONDS LINES [REQUEST-ID]
//
// Any further fields are ignored. docs/runtimes.md has the rules for writing one.
type Marker struct {
	// Time is zero if it is not to be believed.
	Time time.Time `json:"time,omitzero"`
	// Lines is how many have yet to end.
	Lines     int    `json:"lines,omitempty"`
	RequestID string `json:"requestId,omitempty"`
}

// AppendTo writes the marker's line. It leaves out a request id that a marker cannot carry.
func (m Marker) AppendTo(text []byte) []byte {
	text = strconv.AppendInt(append(text, markerStart...), m.Time.UnixMicro(), 10)
	text = strconv.AppendInt(append(text, ' '), int64(m.Lines), 10)
	if isRequestID(m.RequestID) {
		text = append(append(text, ' '), m.RequestID...)
	}
	return append(text, '\n')
}

// cutMarker finds a marker at the end of a line.
func cutMarker(line []byte) (before []byte, marker Marker, found bool) {
	tail := line[max(0, len(line)-maxMarker):]
	start := bytes.Index(tail, []byte(markerStart))
	if start < 0 {
		return nil, marker, false
	}
	start += bytes.LastIndex(tail[start:], []byte(markerStart)) // An earlier one was cut short.
	clock, rest, _ := strings.Cut(string(tail[start+len(markerStart):]), " ")
	count, rest, _ := strings.Cut(rest, " ")
	microseconds, clockErr := strconv.ParseInt(clock, 10, 64)
	lines, countErr := strconv.Atoi(count)
	if clockErr != nil || countErr != nil || lines < 1 {
		return nil, marker, false
	}
	marker = Marker{Time: time.UnixMicro(microseconds).UTC(), Lines: lines}
	if id, _, _ := strings.Cut(rest, " "); isRequestID(id) {
		marker.RequestID = id
	}
	return line[:len(line)-len(tail)+start], marker, true
}

func (m Marker) seenAt(at time.Time) Marker {
	if at.Sub(m.Time).Abs() > maxSkew {
		m.Time = time.Time{}
	}
	return m
}

func isRequestID(id string) bool {
	return id != "" && len(id) <= 128 && !strings.ContainsFunc(id, func(c rune) bool { return c <= ' ' || c > '~' })
}

// WithoutMarkers is for an excerpt of an instance's output that people will read, such as its last words.
func WithoutMarkers(output string) string {
	var kept []byte
	for line := range bytes.Lines([]byte(output)) {
		if before, _, found := cutMarker(bytes.TrimRight(line, "\r\n")); !found {
			kept = append(kept, line...)
		} else if len(before) > 0 {
			kept = append(append(kept, before...), '\n')
		}
	}
	return string(kept)
}
