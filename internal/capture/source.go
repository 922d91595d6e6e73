package capture

import (
	"time"

	"example.com/fission-bundle/internal/wire"
)

// entryOverhead is about what a line costs in memory, beside its text.
const entryOverhead = 96

// Source is one instance's place in a Shipper. It needs no closing. A nil one discards.
type Source struct {
	shipper *Shipper
	// shared has the fields that all its lines share.
	shared wire.LogLine

	// The shipper's lock covers the rest.
	queue []entry
	size  int
	// waiting is set while it is in the shipper's list.
	waiting bool
	// dropped lines came before all of the queue, and the last of them at droppedAt.
	dropped   int
	droppedAt int64
	// lastNote is the time of the latest line on the platform's stream.
	lastNote time.Time
}

// entry is what differs between the lines of a source.
type entry struct {
	at                 int64
	stream             wire.LogStream
	requestID, message string
	partial            bool
}

func (e *entry) size() int { return entryOverhead + len(e.requestID) + len(e.message) }

// Add queues a line, and never waits. Of the line, only what a Splitter sets counts, and its stream.
func (s *Source) Add(line wire.LogLine) {
	if s != nil {
		s.shipper.add(s, entry{line.Time.UnixNano(), line.Stream, line.RequestID, line.Message, line.Partial})
	}
}

// shift removes the oldest line.
func (s *Source) shift() entry {
	oldest := s.queue[0]
	s.queue[0] = entry{}
	if s.queue = s.queue[1:]; len(s.queue) == 0 {
		s.queue = nil
	}
	s.size -= oldest.size()
	s.shipper.size -= oldest.size()
	return oldest
}

// drop removes the oldest lines, at least one, to free so many bytes. It returns their number.
func (s *Source) drop(bytes int) (count int) {
	for target := s.size - max(bytes, 1); s.size > target; count++ {
		s.droppedAt = s.shift().at
	}
	s.dropped += count
	return count
}

// take moves the oldest lines to a batch, until they come to so many bytes.
func (s *Source) take(batch []wire.LogLine, bytes int) []wire.LogLine {
	if s.dropped > 0 {
		batch = append(batch, s.line(entry{at: s.droppedAt, stream: wire.PlatformStream, message: DroppedNote(s.dropped, s.shipper.WhyDropped)}))
		s.shipper.noted += s.dropped
		s.shipper.notes++
		s.dropped = 0
	}
	for target := max(s.size-bytes, 0); s.size > target; {
		batch = append(batch, s.line(s.shift()))
	}
	return batch
}

func (s *Source) line(e entry) wire.LogLine {
	line := s.shared
	line.Time, line.Stream, line.RequestID, line.Message, line.Partial = time.Unix(0, e.at).UTC(), e.stream, e.requestID, e.message, e.partial
	if e.stream == wire.PlatformStream {
		line.Time = After(s.lastNote, line.Time)
		s.lastNote = line.Time
	}
	return line
}
