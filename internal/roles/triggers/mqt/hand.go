package mqt

import (
	"sync"
	"time"

	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

const (
	// So many of a trigger's messages, or of their bytes, can wait for a retry while others pass them.
	maxAside      = 1000
	maxAsideBytes = 32 << 20
	// remembered is at least how many finished messages are recognized if they come again.
	remembered = 1024
)

// hand is the messages that a worker holds. It keeps them alive, and knows one that the broker sends
// again, as it does after a lost connection or acknowledgement.
type hand struct {
	mu       sync.Mutex
	held     map[string]*holding
	interval time.Duration
	// ticking is set while a keep-alive is due.
	ticking           bool
	aside, asideBytes int
	// finished has the latest ids, and finishedEarlier those before them.
	finished, finishedEarlier map[string]bool
}

type holding struct {
	message source.Message // Its latest arrival.
	aside   bool
}

func (h *hand) keepAliveEvery(interval time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.interval = interval
}

// take reports whether a message needs handling. If so, it is held until it is dropped.
func (h *hand) take(message source.Message) bool {
	id := message.ID()
	h.mu.Lock()
	if h.finished[id] || h.finishedEarlier[id] {
		h.mu.Unlock()
		_ = message.Ack() // Else it comes once more.
		return false
	}
	defer h.mu.Unlock()
	if earlier := h.held[id]; earlier != nil {
		earlier.message = message
		if postponable, ok := message.(source.Postponable); ok && earlier.aside {
			postponable.SetAside()
		}
		return false
	}
	if h.held == nil {
		h.held = map[string]*holding{}
	}
	h.held[id] = &holding{message: message}
	if !h.ticking {
		h.ticking = true
		time.AfterFunc(h.interval, h.keepAlive)
	}
	return true
}

func (h *hand) keepAlive() {
	h.mu.Lock()
	messages := make([]source.Message, 0, len(h.held))
	for _, held := range h.held {
		messages = append(messages, held.message)
	}
	if h.ticking = len(messages) > 0; h.ticking {
		time.AfterFunc(h.interval, h.keepAlive)
	}
	h.mu.Unlock()
	for _, message := range messages {
		message.KeepAlive()
	}
}

// setAside lets the source send another message in the place of one that waits for a retry.
func (h *hand) setAside(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.held[id]
	if postponable, ok := held.message.(source.Postponable); ok && !held.aside && h.aside < maxAside && h.asideBytes < maxAsideBytes {
		held.aside = true
		h.aside++
		h.asideBytes += len(held.message.Body())
		postponable.SetAside()
	}
}

func (h *hand) release(id string) { h.drop(id, false).Release() }

func (h *hand) drop(id string, finished bool) source.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := h.held[id]
	delete(h.held, id)
	if held.aside {
		h.aside--
		h.asideBytes -= len(held.message.Body())
	}
	if finished {
		if h.finished == nil || len(h.finished) == remembered {
			h.finished, h.finishedEarlier = map[string]bool{}, h.finished
		}
		h.finished[id] = true
	}
	return held.message
}
