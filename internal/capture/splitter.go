// Package capture turns what an instance prints into log lines, and takes those to the log store.
package capture

import (
	"bytes"
	"time"

	"example.com/fission-bundle/internal/wire"
)

// heldBack is how long a line with no end yet may grow before a piece is cut from it. What remains
// has room for whatever must be seen whole: a character, a line's end, a marker, a secret.
const heldBack = 2 * wire.MaxLogLine

// Splitter turns the bytes of one stream into lines. The same input gives the same lines, times
// included, so a file can be read again from where a State was taken.
type Splitter struct {
	// Stream has the fields that all its lines share.
	Stream wire.LogLine
	// Emit gets each line.
	Emit func(wire.LogLine)
	// Conceal, if it is set, rewrites text before that is cut or escaped.
	Conceal func(string) string
	State

	// open is what has not been emitted of the present line, whose first byte came at began.
	open  []byte
	began time.Time
}

// State is what a Splitter remembers between lines. It can be stored as JSON.
type State struct {
	// Last is the time of the latest line.
	Last   time.Time `json:"last,omitzero"`
	Marker Marker    `json:"marker,omitzero"`
}

// Write takes bytes that were printed at a time.
func (s *Splitter) Write(at time.Time, text []byte) {
	for part := range bytes.Lines(text) {
		if s.Idle() {
			s.began = at.Round(0) // It is the wall clock's reading that must rise.
		}
		part, ended := bytes.CutSuffix(part, []byte("\n"))
		if s.open = append(s.open, part...); ended {
			s.endLine(at)
		} else if len(s.open) >= heldBack {
			s.shorten()
		}
	}
}

// Idle reports whether it holds no bytes, so that its State is all there is to it.
func (s *Splitter) Idle() bool { return len(s.open) == 0 }

// Flush is for the end of a stream, or a gap in it. It emits a line that has no end, and forgets a
// marker whose lines have not come.
func (s *Splitter) Flush() {
	if !s.Idle() {
		s.emitLine(s.open)
	}
	s.open, s.Marker = nil, Marker{}
}

func (s *Splitter) endLine(at time.Time) {
	line := bytes.TrimSuffix(s.open, []byte("\r"))
	if s.open = s.open[:0]; cap(s.open) > wire.MaxLogLine {
		s.open = nil
	}
	// The lines that a marker describes are the function's own text, whatever they look like.
	if s.Marker.Lines == 0 {
		if before, marker, found := cutMarker(line); found {
			if len(before) > 0 { // Another process has left a line open.
				s.emitLine(before)
			}
			s.Marker = marker.seenAt(at)
			return
		}
	}
	s.emitLine(line)
}

func (s *Splitter) emitLine(line []byte) {
	for rest, more := s.concealed(line), true; more; more = rest != "" {
		rest = s.emitPiece(rest)
	}
	if s.Marker.Lines--; s.Marker.Lines <= 0 {
		s.Marker = Marker{}
	}
}

func (s *Splitter) shorten() {
	rest := s.concealed(s.open)
	for len(rest) >= heldBack {
		rest = s.emitPiece(rest)
	}
	s.open = append(s.open[:0], rest...)
}

func (s *Splitter) concealed(text []byte) string {
	if s.Conceal == nil {
		return string(text)
	}
	return s.Conceal(string(text))
}

func (s *Splitter) emitPiece(text string) (rest string) {
	line := s.Stream
	line.Message, rest = cutPiece(text)
	line.Partial, line.RequestID, line.Time = rest != "", s.Marker.RequestID, s.began
	if !s.Marker.Time.IsZero() {
		line.Time = s.Marker.Time
	}
	line.Time = After(s.Last, line.Time)
	s.Last = line.Time
	s.Emit(line)
	return rest
}

// After returns the time for a line that was printed at a time, and follows one of the time last.
func After(last, at time.Time) time.Time {
	if at = at.UTC(); at.After(last) {
		return at
	}
	return last.Add(1).UTC()
}
