package relay

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// stalledWriter takes nothing until it is released.
type stalledWriter struct {
	released <-chan struct{}
	taken    int
}

func (w *stalledWriter) Write(p []byte) (int, error) {
	<-w.released
	w.taken += len(p)
	return len(p), nil
}

func TestOutputIsWholeThoughThePipeStaysOpen(t *testing.T) {
	released := make(chan struct{})
	to := &stalledWriter{released: released}
	pipe, drain, err := To(to)
	testkit.Must(t, err)
	_, err = pipe.Write(make([]byte, 60_000))
	testkit.Must(t, err)
	go close(released)
	drain()
	testkit.Same(t, "bytes", to.taken, 60_000)
	testkit.Must(t, pipe.Close())
}
