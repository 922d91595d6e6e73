// Package impatient keeps a reader of the bundle's output that has stopped from stopping the bundle.
package impatient

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

// patience is how long a write may take. A reader that is only slow loses nothing.
const patience = time.Second

type writer struct {
	to io.Writer

	mu sync.Mutex
	// stuck is set while a write that took too long goes on, and is closed when that ends.
	stuck   chan struct{}
	dropped int
}

// Writer passes on writes of whole lines. It drops them while one is stuck, and then says how many.
// It reports no errors.
func Writer(to io.Writer) io.Writer { return &writer{to: to} }

func (w *writer) Write(lines []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stuck != nil {
		select {
		case <-w.stuck:
			w.stuck = nil
		default:
			w.dropped += max(1, bytes.Count(lines, []byte("\n")))
			return len(lines), nil
		}
	}
	var text []byte
	if w.dropped > 0 {
		text = fmt.Appendf(nil, "fission-bundle: %d lines were dropped, because nothing was reading them\n", w.dropped)
		w.dropped = 0
	}
	text = append(text, lines...)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = w.to.Write(text) // There is nowhere to report it.
	}()
	select {
	case <-done:
	case <-time.After(patience):
		w.stuck = done
	}
	return len(lines), nil
}
