package embedded

import (
	"log/slog"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// No kill can show this: the kernel writes out what a dead process left in its cache.
func TestTheServerSyncsEachWrite(t *testing.T) {
	running, err := New(t.TempDir(), slog.New(slog.DiscardHandler)).start(newLogger(slog.New(slog.DiscardHandler)))
	testkit.Must(t, err)
	defer running.WaitForShutdown()
	defer running.Shutdown()
	testkit.Same(t, "sync_always", running.JetStreamConfig().SyncAlways, true)
}
