package logger

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// step is what a trail has come to.
type step int

const (
	// caughtUp means that there is nothing more for now.
	caughtUp step = iota
	// aLine is a line of a file, and aCutLine the start of one that is longer than maxRecord.
	aLine
	aCutLine
	// restarted comes between the runs of a container, and ended after the last, once its files have been removed.
	restarted
	ended
	// truncated means that a file has been emptied, and damaged that the rest of one cannot be read.
	truncated
	damaged
)

// place is a point in a trail.
type place struct {
	serial int
	offset int64
}

func (p place) before(q place) bool {
	return p.serial < q.serial || p.serial == q.serial && p.offset < q.offset
}

// trail reads the log files of one container as one sequence of lines.
type trail struct {
	dir string
	// settle is how long a file may still be written to, once it has been replaced or removed.
	settle time.Duration
	// segments are oldest first. Those that have been read stay while their files do, to be recognised.
	segments []*segment
	serials  int
	// at is the end of the last line that was returned.
	at place

	reader *bufio.Reader
	// line is what has been read after that, up to maxRecord, and length is how much that was.
	line   []byte
	length int64
	// over is set once ended has been returned.
	over bool
}

func (t *trail) close() { closeAll(t.segments) }

func closeAll(segments []*segment) {
	for _, s := range segments {
		s.close()
	}
}

// look opens the files that are new, and takes note of what has become of the others.
func (t *trail) look() error {
	entries, err := listFiles(t.dir)
	if err != nil {
		return err
	}
	now, present := time.Now(), map[*segment]bool{}
	var fresh []*segment
	for _, e := range entries {
		s, known, err := t.hold(e)
		if err != nil || known { // A stranger among older files must not be taken for the latest.
			closeAll(fresh)
			fresh = nil
		}
		if err != nil {
			return err
		} else if present[s] = true; !known {
			fresh = append(fresh, s)
		}
	}
	for _, s := range fresh {
		s.serial, s.found = t.serials, now
		t.serials, t.segments = t.serials+1, append(t.segments, s)
	}
	t.segments = slices.DeleteFunc(t.segments, func(s *segment) bool {
		if present[s] {
			s.removed = time.Time{}
		} else if s.serial < t.at.serial {
			s.close()
			return true
		} else if s.removed.IsZero() {
			s.removed = now
		}
		return false
	})
	return nil
}

// hold returns the segment of a file, and whether the trail has it already.
func (t *trail) hold(e entry) (s *segment, known bool, err error) {
	if i := slices.IndexFunc(t.segments, func(s *segment) bool { return os.SameFile(s.info, e.info) }); i >= 0 {
		t.refresh(t.segments[i], e)
		return t.segments[i], true, nil
	}
	if s, err = openSegment(e); err != nil {
		return nil, false, err
	}
	for _, old := range t.segments {
		if old.id == "" && s.compressed() {
			old.identify()
		}
		if s.id != "" && s.id == old.id { // It is a compressed copy. Letting go of the other frees the disk.
			old.close()
			if old.entry, old.file, old.size = e, s.file, s.size; old.serial == t.at.serial {
				t.moveTo(t.at)
			}
			return old, true, nil
		}
	}
	return s, false, nil
}

func (t *trail) refresh(s *segment, e entry) {
	if s.entry = e; s.compressed() || s.serial < t.at.serial {
		return
	}
	id := s.id
	s.identify()
	s.size = e.info.Size()
	if id != "" && s.id != id || s.serial == t.at.serial && s.size < t.at.offset {
		s.truncated = true
	}
}

func (t *trail) moveTo(p place) { t.at, t.reader, t.line, t.length = p, nil, nil, 0 }

// ahead returns the segment that is being read, and those after it.
func (t *trail) ahead() []*segment {
	i, _ := slices.BinarySearchFunc(t.segments, t.at.serial, func(s *segment, serial int) int { return s.serial - serial })
	return t.segments[i:]
}

// next returns the next step. A line is valid until the following call.
func (t *trail) next() (step, []byte) {
	for ahead := t.ahead(); len(ahead) > 0; ahead = ahead[1:] {
		s, last := ahead[0], len(ahead) == 1
		if s.truncated {
			s.truncated = false
			t.moveTo(place{s.serial, 0})
			return truncated, nil
		}
		// The container runtime goes on writing to a file for a moment after it has opened the next.
		closing := s.removed
		if !last {
			closing = ahead[1].found
		}
		complete := s.compressed() || !closing.IsZero() && time.Since(closing) >= t.settle
		switch err := t.readLine(s); {
		case err != nil && !errors.Is(err, io.EOF):
			t.moveTo(place{s.serial + 1, 0})
			return damaged, nil
		case err == nil, complete && t.length > 0:
			return t.takeLine(s)
		case !complete, last && (t.over || s.removed.IsZero()):
			return caughtUp, nil
		case last: // It stays open, since a file that was removed by mistake is still written to.
			t.over = true
			return ended, nil
		}
		if t.moveTo(place{ahead[1].serial, 0}); ahead[1].run != s.run {
			return restarted, nil
		}
	}
	return caughtUp, nil
}

// readLine adds to line, and returns nil once that has its end.
func (t *trail) readLine(s *segment) error {
	if t.reader == nil {
		content, err := s.from(t.at.offset)
		if err != nil {
			return err
		}
		t.reader = bufio.NewReaderSize(content, 32<<10)
	}
	for {
		part, err := t.reader.ReadSlice('\n')
		t.line, t.length = append(t.line, part[:min(len(part), maxRecord-len(t.line))]...), t.length+int64(len(part))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (t *trail) takeLine(s *segment) (step, []byte) {
	line, length := t.line, t.length
	if t.at.offset, t.line, t.length, t.over = t.at.offset+length, line[:0], 0, false; s.id == "" {
		s.identify()
	}
	if length > maxRecord {
		t.line = nil
		return aCutLine, line
	}
	return aLine, line
}

// settling reports whether time alone will let next go on.
func (t *trail) settling() bool {
	ahead := t.ahead()
	return len(ahead) > 1 || len(ahead) == 1 && !ahead[0].removed.IsZero() && !t.over
}

// kept is how much is unread of files that only the logger keeps on the disk, and since when it has.
func (t *trail) kept() (bytes int64, since time.Time) {
	for _, s := range slices.Backward(t.ahead()) {
		unread := s.size
		if s.serial == t.at.serial {
			unread -= t.at.offset
		}
		if !s.removed.IsZero() && unread > 0 {
			bytes, since = bytes+unread, s.removed
		}
	}
	return bytes, since
}

// dirs are those in which a change can give the trail more.
func (t *trail) dirs() []string {
	dirs := []string{filepath.Dir(t.dir), t.dir}
	if len(t.segments) > 0 {
		dirs = append(dirs, filepath.Dir(t.segments[len(t.segments)-1].path))
	}
	return dirs
}
