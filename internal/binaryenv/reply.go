package binaryenv

import (
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	heldOutputBytes = 1 << 20
	eventStream     = "text/event-stream"
)

// reply takes a program's output. The status depends on how the program exits, so output
// is held back until then, unless there is too much or the caller asks for an event stream.
type reply struct {
	w       http.ResponseWriter
	events  bool
	held    []byte
	started bool
}

func newReply(w http.ResponseWriter, r *http.Request) *reply {
	return &reply{w: w, events: strings.Contains(r.Header.Get("Accept"), eventStream)}
}

func (r *reply) Write(output []byte) (int, error) {
	r.held = append(r.held, output...)
	if !r.started && !r.events && len(r.held) <= heldOutputBytes {
		return len(output), nil
	}
	return len(output), r.release()
}

// finish ends the reply of a program that succeeded.
func (r *reply) finish() {
	if !r.started {
		r.w.Header().Set("Content-Length", strconv.Itoa(len(r.held)))
		_ = r.release() // Only a caller who has gone can make it fail.
	}
}

// fail answers in the place of a program whose output has not started to leave.
func (r *reply) fail(cause error) {
	text := "the function failed: " + cause.Error() + "\n"
	r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	r.w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	r.w.WriteHeader(http.StatusInternalServerError)
	_, _ = io.WriteString(r.w, text)
	_ = http.NewResponseController(r.w).Flush()
}

func (r *reply) release() error {
	if r.events && !r.started {
		r.w.Header().Set("Content-Type", eventStream)
	}
	r.started = true
	_, err := r.w.Write(r.held)
	r.held = r.held[:0]
	if err != nil {
		return err
	}
	return http.NewResponseController(r.w).Flush()
}
