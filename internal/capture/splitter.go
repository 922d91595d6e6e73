// Package capture turns what an instance prints into log lines, and takes those to the log store.
package capture

import (
	"bytes"
	"time"

	"example.com/fission-bundle/internal/wire"
)

// Splitter turns the bytes of one stream into lines. The same input gives the same lines, times
// included, so a file can be read again from where a State was taken. STUB
type Splitter struct {
	// Stream has the fields that all its lines share.
	Stream wire.LogLine
	// Emit gets each line.
	Emit func(wire.LogLine)
	State

	partial []byte
}

// State is what a Splitter remembers between lines. It can be stored as JSON.
type State struct {
	Last time.Time `json:"last,omitzero"`
}

// Write takes bytes that were printed at a time.
func (s *Splitter) Write(at time.Time, text []byte) {
	for piece := range bytes.Lines(text) {
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if s.partial = append(s.partial, piece...); whole {
			s.emit(at)
		}
	}
}

// Idle reports whether it holds no bytes, so that its State is all there is to it.
func (s *Splitter) Idle() bool { return len(s.partial) == 0 }

// Flush emits a line that has no end.
func (s *Splitter) Flush() {
	if !s.Idle() {
		s.emit(s.Last)
	}
}

func (s *Splitter) emit(at time.Time) {
	if !at.After(s.Last) {
		at = s.Last.Add(1)
	}
	line := s.Stream
	line.Time, line.Message = at, string(s.partial)
	s.Last, s.partial = at, s.partial[:0]
	s.Emit(line)
}
