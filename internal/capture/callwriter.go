package capture

import (
	"bytes"
	"io"
	"time"
)

// maxUnfinished is the length at which a CallWriter ends a line that has no end yet.
const maxUnfinished = 1 << 20

// CallWriter passes on what one call prints, as whole lines after a marker. Those of several calls
// may share a destination that takes one write at a time, as a file does.
type CallWriter struct {
	To        io.Writer
	RequestID string

	unfinished []byte
}

// Write never fails, since a call should not end for want of a log.
func (w *CallWriter) Write(text []byte) (int, error) {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end > 0 {
		marker := Marker{Time: time.Now(), Lines: bytes.Count(text, []byte("\n")), RequestID: w.RequestID}
		_, _ = w.To.Write(append(append(marker.AppendTo(nil), w.unfinished...), text[:end]...))
		w.unfinished = w.unfinished[:0]
	}
	if w.unfinished = append(w.unfinished, text[end:]...); len(w.unfinished) >= maxUnfinished {
		w.EndLine()
	}
	return len(text), nil
}

// EndLine passes on a line that has no end, if there is one.
func (w *CallWriter) EndLine() {
	if len(w.unfinished) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}
