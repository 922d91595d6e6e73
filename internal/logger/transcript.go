package logger

import (
	"fmt"
	"slices"
	"time"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/wire"
)

const (
	// soonestRemoval is less than the kubelet takes to remove a file that it has rotated.
	soonestRemoval = 3 * time.Second
	// A line with no end is ended by a pause of linePause. Nothing in its file tells that a container
	// has exited, so last words would otherwise wait until the file was removed.
	linePause = time.Second
	// fullPart is the least size at which container runtimes cut a line that goes on.
	fullPart = 8 << 10
)

// transcript turns a trail into log lines, and knows from where they could be made again.
type transcript struct {
	trail *trail
	// point is where it has got to. It may be saved once the store has all lines so far.
	point   checkpoint
	streams [2]stream
	// template has the fields that all its lines share.
	template wire.LogLine

	lines []wire.LogLine
	// While dropping is set, lines are only counted.
	dropping            bool
	dropped, unreadable tally
}

// stream is stdout or stderr.
type stream struct {
	capture.Splitter
	mark *mark
	// resume is the place of the mark that the transcript began with. The store has all before it.
	resume place
	// paused is when the present line stopped short of its end, if it has.
	paused time.Time
}

func (s *stream) endLine() {
	s.Flush()
	s.paused = time.Time{}
}

// endPausedLine ends the present line if, at a time, nothing has continued it for linePause.
func (s *stream) endPausedLine(at time.Time) {
	if !s.paused.IsZero() && at.Sub(s.paused) > linePause {
		s.endLine()
	}
}

// tally counts what is left out, from a time on.
type tally struct {
	count int
	from  time.Time
}

func (t *tally) add(at time.Time) {
	if t.count++; t.count == 1 {
		t.from = at
	}
}

// newTranscript goes on from a checkpoint, on a trail that has been looked at and not yet read.
// removed says that the pod's files have all gone.
func newTranscript(files *trail, point checkpoint, template wire.LogLine, removed bool) *transcript {
	t := &transcript{trail: files, point: point, template: template}
	missing, fresh := false, false
	for i, m := range []*mark{&t.point.Stdout, &t.point.Stderr} {
		s := &t.streams[i]
		if at := slices.IndexFunc(files.segments, func(s *segment) bool { return s.id == m.File }); m.File == "" {
			fresh = true
		} else if at >= 0 {
			s.resume = place{files.segments[at].serial, m.Offset}
		} else {
			missing, *m = true, mark{After: point.Through, State: capture.State{Last: m.State.Last}}
		}
		s.mark, s.Splitter = m, capture.Splitter{Stream: template, Emit: t.emit, State: m.State}
		s.Stream.Stream = []wire.LogStream{wire.Stdout, wire.Stderr}[i]
	}
	if files.moveTo(t.streams[0].resume); t.streams[1].resume.before(files.at) {
		files.moveTo(t.streams[1].resume)
	}

	switch since := point.Through.UTC().Format(time.RFC3339Nano); {
	case point.Ended:
	case len(files.segments) == 0 && (missing || removed):
		t.note(point.Through, "any lines printed after "+since+" are lost, because the pod was removed while the logger was away")
		t.point.Ended = true
	case missing, fresh && len(files.segments) > 1 && files.segments[0].began.Sub(point.Through) > soonestRemoval:
		until := ""
		if began := files.segments[0].began; began.After(point.Through) {
			until = " and before " + began.UTC().Format(time.RFC3339Nano)
		}
		t.note(point.Through, "any lines printed after "+since+until+" are lost, because the node rotated its log files while the logger was away")
	}
	return t
}

// read takes in records until it has a batch, and reports whether there may be more.
func (t *transcript) read() (more bool) {
	if t.dropped.count > 0 {
		t.note(t.dropped.from, capture.DroppedNote(t.dropped.count, "the node removed its log files before the log store had taken them"))
		t.dropped = tally{}
	}
	for size := 0; size < batchBytes && len(t.lines) < batchLines; {
		step, line := t.trail.next()
		if step == caughtUp {
			t.rest()
			return false
		}
		t.follow(step, line)
		size += len(line)
	}
	return true
}

// rest is for when all has been read.
func (t *transcript) rest() {
	t.noteUnreadable()
	if t.paused() && !t.trail.settling() {
		// A record that is still on its way to the file has a later time than this, so a second
		// reading ends the line at the same place.
		written := time.Now().Add(-linePause)
		t.streams[0].endPausedLine(written)
		t.streams[1].endPausedLine(written)
		t.advance()
	}
}

// paused reports whether time alone may give another line.
func (t *transcript) paused() bool {
	return !t.streams[0].paused.IsZero() || !t.streams[1].paused.IsZero()
}

// drop takes in records, and only counts their lines, for as long as it must.
func (t *transcript) drop(must func() bool) {
	for t.dropping = true; must(); {
		step, line := t.trail.next()
		if step == caughtUp {
			break
		}
		t.follow(step, line)
	}
	t.dropping = false
}

// take returns the lines so far, and the checkpoint that holds once they are stored.
func (t *transcript) take() ([]wire.LogLine, checkpoint) {
	lines := t.lines
	t.lines = nil
	return lines, t.point
}

func (t *transcript) follow(step step, line []byte) {
	switch step {
	case aLine, aCutLine:
		t.record(line, step == aCutLine)
		return
	case truncated:
		t.note(t.point.Through, "lines may be missing here, because the container's log file was truncated")
	case damaged:
		t.note(t.point.Through, "lines are missing here, because the rest of one of the container's log files cannot be read")
	}
	t.point.Ended = step == ended
	for i := range t.streams {
		if s := &t.streams[i]; step == truncated || !t.trail.at.before(s.resume) {
			s.endLine()
			s.resume = place{}
		}
	}
	t.advance()
}

func (t *transcript) record(line []byte, cut bool) {
	defer t.advance()
	t.point.Ended = false
	r, ok := parseRecord(line)
	if !ok {
		if t.streams[0].resume.before(t.trail.at) && t.streams[1].resume.before(t.trail.at) {
			t.unreadable.add(t.point.Through)
		}
		return
	}
	s := &t.streams[0]
	if r.stream == wire.Stderr {
		s = &t.streams[1]
	}
	if !s.resume.before(t.trail.at) || !r.at.After(s.mark.After) {
		return
	}
	t.noteUnreadable()
	s.mark.After = time.Time{}
	s.endPausedLine(r.at)
	s.Write(r.at, r.text)
	if s.paused = (time.Time{}); !s.Idle() && len(r.text) < fullPart {
		s.paused = r.at
	}
	if r.at.After(t.point.Through) {
		t.point.Through = r.at
	}
	if cut {
		s.endLine()
		t.note(r.at, fmt.Sprintf("a line was cut here, because the container runtime wrote more than %d bytes of it in one record", maxRecord))
	}
}

// advance moves the marks of the streams that are between two lines.
func (t *transcript) advance() {
	at, ahead := t.trail.at, t.trail.ahead()
	for i := range t.streams {
		// A file with no record cannot be recognised, so marks stay at the end of the one before.
		if s := &t.streams[i]; s.Idle() && !at.before(s.resume) {
			if s.mark.State = s.State; at.offset > 0 && len(ahead) > 0 && ahead[0].id != "" {
				s.mark.File, s.mark.Offset = ahead[0].id, at.offset
			}
		}
	}
}

func (t *transcript) emit(line wire.LogLine) {
	if !t.dropping {
		t.lines = append(t.lines, line)
	} else if !line.Partial {
		t.dropped.add(line.Time)
	}
}

func (t *transcript) note(at time.Time, message string) {
	line := t.template
	line.Stream, line.Message, line.Time = wire.PlatformStream, message, capture.After(t.point.Noted, at.Add(1))
	t.lines, t.point.Noted = append(t.lines, line), line.Time
}

func (t *transcript) noteUnreadable() {
	if t.unreadable.count > 0 && !t.dropping {
		t.note(t.unreadable.from, capture.DroppedNote(t.unreadable.count, "the container's log file is damaged"))
		t.unreadable = tally{}
	}
}

// refused takes back lines that the store will not have, and returns how many were the function's.
func (t *transcript) refused(lines []wire.LogLine) int {
	var lost tally
	for _, line := range lines {
		if line.Stream != wire.PlatformStream && !line.Partial {
			lost.add(line.Time)
		}
	}
	if lost.count > 0 {
		t.note(lost.from, capture.DroppedNote(lost.count, "the log store refused them"))
	}
	return lost.count
}
