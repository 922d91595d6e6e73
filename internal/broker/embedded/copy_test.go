package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/testkit"
)

func serve(t *testing.T, dir string) (*Server, *broker.Client) {
	server := New(dir, slog.New(slog.DiscardHandler))
	client := broker.New(broker.Through("the test's broker", server.Dial))
	ended := make(chan error)
	go func() { ended <- server.Run(t.Context()) }()
	t.Cleanup(func() {
		client.Close()
		testkit.Must(t, <-ended)
	})
	return server, client
}

func station(i int) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "S" + strconv.Itoa(i), Subjects: []string{"s" + strconv.Itoa(i)}}
}

// A baton goes round the streams against the order in which they are copied, as work does: it is
// stored in the next before it is removed from the last.
func TestACopyLosesNoWorkThatMovesBetweenStreams(t *testing.T) {
	const stations = 8
	server, client := serve(t, t.TempDir())
	var moves atomic.Int64
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	running.Go(func() {
		remove := func() error { return nil }
		for i := stations - 1; ctx.Err() == nil; i = (i + stations - 1) % stations {
			receipt, err := client.Store(t.Context(), station(i), &nats.Msg{Subject: station(i).Subjects[0], Data: []byte("baton")})
			if err == nil {
				err = remove()
			}
			if err != nil {
				t.Error("a client noticed the copying:", err)
				return
			}
			remove = func() error {
				stream, err := client.Existing(t.Context(), receipt.Stream)
				if err != nil {
					return err
				}
				return stream.DeleteMsg(t.Context(), receipt.Sequence)
			}
			moves.Add(1)
		}
	})

	for range 5 {
		from := moves.Load()
		testkit.Eventually(t, func() error {
			if moves.Load() <= from+stations {
				return fmt.Errorf("the baton has stopped after %d moves", moves.Load())
			}
			return nil
		})
		dir, before := t.TempDir(), moves.Load()
		testkit.Must(t, server.CopyTo(t.Context(), dir))
		_, restored := serve(t, dir)
		var batons, stored uint64
		for i := range stations {
			stream, err := restored.Stream(t.Context(), station(i))
			testkit.Must(t, err)
			batons += stream.CachedInfo().State.Msgs
			stored += stream.CachedInfo().State.LastSeq
		}
		if batons < 1 || batons > 2 || stored < uint64(before) {
			t.Errorf("the copy has %d batons and %d moves; %d were made before it", batons, stored, before)
		}
	}
}
