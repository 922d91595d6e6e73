package socket

import (
	"io"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// The reader takes far less in each span of patience than Linux wants free before it wakes a writer.
func TestAWriteStallsOnlyOnceASlowReaderStops(t *testing.T) {
	const patience = 2 * time.Second
	listener := listen(t)
	reader := dial(t, listener)
	accepted, err := listener.Accept()
	testkit.Must(t, err)
	served, stalled := NewServed(accepted.(Duplex)), make(chan struct{})
	t.Cleanup(func() { _ = served.Close() })
	served.OnStall(patience, func() { close(stalled) })
	go func() { _, _ = served.Write(make([]byte, 64<<20)) }()

	for range 40 {
		select {
		case <-stalled:
			t.Fatal("it gave up on a peer that was reading")
		case <-time.After(patience / 20):
			_, err := io.CopyN(io.Discard, reader, 32<<10)
			testkit.Must(t, err)
		}
	}
	select {
	case <-stalled:
	case <-time.After(time.Minute):
		t.Error("it still waits for a peer that has stopped reading")
	}
}
