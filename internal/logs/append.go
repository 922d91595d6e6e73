package logs

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

const (
	// writeBytes bounds one write, and so how long a flood keeps others waiting.
	writeBytes = 256 << 10
	// lineOverhead stands for all of a line but its text, when a batch is divided.
	lineOverhead = 64
	// maxName is the most bytes in a name or a request id.
	maxName = 256
	// lastYear is one that Unix nanoseconds can still express.
	lastYear = 2200
)

// Append implements Appender. It mends a line that it can, and skips one that it cannot.
func (s *Store) Append(ctx context.Context, lines []wire.LogLine) error {
	for len(lines) > 0 {
		n := fitting(lines, writeBytes)
		// A write that is cut off would leave it unknown what was stored.
		if err := s.asWriter(ctx, func() error { return s.write(context.WithoutCancel(ctx), lines[:n]) }); err != nil {
			return err
		}
		lines = lines[n:]
	}
	return nil
}

// fitting is how many lines it takes to reach a size.
func fitting(lines []wire.LogLine, bytes int) (n int) {
	for ; n < len(lines) && bytes > 0; n++ {
		bytes -= len(lines[n].Message) + len(lines[n].RequestID) + lineOverhead
	}
	return n
}

func (s *Store) write(ctx context.Context, lines []wire.LogLine) error {
	runs, err := s.sortOut(ctx, lines)
	if err != nil {
		return err
	}
	// Numbers follow the clock, so none is given twice even if the database loses its last writes.
	s.number = max(s.number, s.now().UnixNano())
	first := s.number
	for _, run := range runs {
		for i := range run.Entries {
			s.number++
			run.Entries[i].Number = s.number
		}
	}
	if len(runs) > 0 { // There are none if the write that failed has arrived after all.
		err = s.DB.Write(ctx, runs)
	}

	s.mu.Lock()
	if s.writeErr = err; err == nil {
		if len(runs) > 0 {
			s.state.Head = s.number
		}
		s.recovered()
		s.wake(func(filter wire.LogFilter) bool {
			return slices.ContainsFunc(runs, func(run logdb.Run) bool { return run.In(filter) })
		})
	} else {
		s.open = false // Also if the caller has left: only Open can tell what was stored.
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	for _, run := range runs {
		s.newest[run.Source] = run.Entries[len(run.Entries)-1].Time
	}
	s.metrics.stored.Add(float64(s.number - first))
	return s.trim(ctx)
}

// gathering is a run while it is made.
type gathering struct {
	logdb.Run
	valid  bool
	newest int64
}

// sortOut groups the lines that are to be stored by their sources.
func (s *Store) sortOut(ctx context.Context, lines []wire.LogLine) (runs []logdb.Run, err error) {
	var (
		all      []*gathering
		g        *gathering
		bySource = map[logdb.Source]*gathering{}
		horizon  = s.horizon()
	)
	for i := range lines {
		line := &lines[i]
		if source := logdb.SourceOf(line); g == nil || g.Source != source {
			if g = bySource[source]; g == nil {
				if g, err = s.gather(ctx, source); err != nil {
					return nil, err
				}
				all, bySource[source] = append(all, g), g
			}
		}
		switch time := line.Time.UnixNano(); {
		case !g.valid || !validTime(line):
			s.refuse(line)
		case !line.Time.After(horizon):
			s.metrics.expired.Inc()
		case time <= g.newest:
			s.metrics.repeated.Inc()
		default:
			id, message := mended(line)
			g.Entries, g.newest = append(g.Entries, logdb.Entry{Position: logdb.Position{Time: time}, RequestID: id, Message: message, Partial: line.Partial}), time
		}
	}
	for _, g := range all {
		if len(g.Entries) > 0 {
			runs = append(runs, g.Run)
		}
	}
	return runs, nil
}

func (s *Store) gather(ctx context.Context, source logdb.Source) (g *gathering, err error) {
	newest, known := s.newest[source]
	g = &gathering{Run: logdb.Run{Source: source}, valid: known || validSource(source), newest: newest}
	if g.valid && !known {
		g.newest, err = s.DB.Newest(ctx, source)
	}
	return g, err
}

func (s *Store) refuse(line *wire.LogLine) {
	s.metrics.invalid.Inc()
	s.refusedOnce.Do(func() {
		s.Log.Warn("skipping log lines that have no proper time, function or stream", "function", clip(line.Function, maxName), "instance", clip(line.Instance, maxName))
	})
}

func validName(name string) bool { return len(name) <= maxName && utf8.ValidString(name) }

func validSource(s logdb.Source) bool {
	needed := []string{string(s.UID), s.Namespace, s.Name, string(s.Stream)}
	return !slices.Contains(needed, "") && !slices.ContainsFunc(append(needed, s.Instance, s.Container), func(name string) bool { return !validName(name) })
}

func validTime(line *wire.LogLine) bool {
	const end = (lastYear - 1970) * 365 * 24 * 60 * 60
	seconds := line.Time.Unix()
	return seconds > 0 && seconds < end
}

// mended returns a line's request id and message as they may be stored.
func mended(line *wire.LogLine) (id, message string) {
	id, message = line.RequestID, line.Message
	if !validName(id) {
		id = ""
	}
	if !utf8.ValidString(message) {
		message = strings.ToValidUTF8(message, "\uFFFD")
	}
	return id, clip(message, wire.MaxLogLine)
}

// clip shortens text to a size, with a mark at its end.
func clip(text string, size int) string {
	const mark = " [cut]"
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len(mark)], "") + mark
}
