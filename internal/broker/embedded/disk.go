package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/fission-bundle/internal/broker"
)

const probeInterval = time.Second

// awaitDisk tells the clients why the server cannot write, until the disk has room for the largest
// message. It leaves the server running, so that topics and dead letters can be deleted to make that room.
func (s *Server) awaitDisk(ctx context.Context, running *server.Server, cause string) {
	ailment := fmt.Sprintf("cannot write to %s: %s; make room there, and it goes on by itself", s.dir, cause)
	conn, _ := nats.Connect("", nats.InProcessServer(running)) // Without it, clients learn only that they get no answer.
	defer conn.Close()
	for {
		_ = conn.Publish(broker.AilmentSubject, []byte(ailment))
		select {
		case <-time.After(probeInterval):
		case <-ctx.Done():
			return
		}
		if s.probe() == nil {
			s.log.Info("the broker's disk takes writes again; restarting the broker")
			return
		}
	}
}

func (s *Server) probe() error {
	file, err := os.Create(filepath.Join(s.dir, "probe"))
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, maxPayload))
	return errors.Join(err, file.Sync(), file.Close(), os.Remove(file.Name()))
}
