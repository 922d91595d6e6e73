// Command tally is a runtime that counts numbered messages. It holds them back until a request with
// ?drain=N, which it answers once N different ones have come. ?report answers at once.
package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/bench/standin"
)

type tally struct {
	opened, drained chan struct{}

	mu                  sync.Mutex
	seen                map[string]bool
	calls, held, wanted int
}

func main() {
	standin.Main(&tally{opened: make(chan struct{}), drained: make(chan struct{}), seen: map[string]bool{}})
}

func (t *tally) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(wire.HeaderDeliveryID) != "" {
		body, _ := io.ReadAll(r.Body) // One that is cut off shows in the count.
		t.count(string(body))
		return
	}
	if wanted, err := strconv.Atoi(r.URL.Query().Get("drain")); err == nil {
		t.wanted = wanted
		close(t.opened)
		<-t.drained
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(w, "%d held, %d calls, %d messages", t.held, t.calls, len(t.seen))
}

func (t *tally) count(message string) {
	select {
	case <-t.opened:
	default:
		t.mu.Lock()
		t.held++
		t.mu.Unlock()
		<-t.opened
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	if !t.seen[message] {
		if t.seen[message] = true; len(t.seen) == t.wanted {
			close(t.drained)
		}
	}
}
