package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
)

// The bundle and a helper talk on a Unix socket, in gob, since paths and variables need not be UTF-8:
//
//   - The bundle sends one byte, which carries descriptors, and a plan.
//   - The helper sends one byte, which carries the command's process id, and a report.
//   - A helper that stays answers each share with a report, and sends a last one when the command ends.

// kind is where a helper's command comes from, and what it is for.
type kind int

const (
	startedCommand kind = iota
	// parentCommand is started, and makes forks.
	parentCommand
	forkedCommand
)

type plan struct {
	Level level
	Kind  kind
	// Command is empty in a probe, which does all but run one.
	Command, Variables []string
	WorkDir, Private   string
	View               view
	// Files is the number of descriptors, from 3 up, that the command inherits. The last is the lifeline.
	// The helper of a parent or a fork has one more before that, which is its own: its link.
	Files       int
	MemoryLimit int64
}

func (p plan) helperStays() bool { return p.Level == namespaced || p.Kind != startedCommand }

type share struct{ Original, At string }

type report struct {
	Error string
	// PID is the command's, from a helper that shares the machine's ids and so may not vouch for another's.
	PID int
	// SharedProc says that the command sees the machine's /proc.
	SharedProc bool
	Ended      bool
	Status     syscall.WaitStatus
}

func (r report) err() error {
	if r.Error == "" {
		return nil
	}
	return errors.New(r.Error)
}

// conversation is the bundle's end.
type conversation struct {
	conn *net.UnixConn
	// first is the answer to the plan.
	first report

	mu      sync.Mutex
	encoder *gob.Encoder
	decoder *gob.Decoder
	last    report
}

func (c *conversation) ask(request share) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.encoder.Encode(request)
	if err == nil {
		err = c.receive()
	}
	if err != nil || c.last.Ended {
		return fmt.Errorf("cannot share %s: %w", request.At, os.ErrProcessDone)
	}
	return c.last.err()
}

func (c *conversation) receive() error {
	var next report
	err := c.decoder.Decode(&next)
	if err == nil && !c.last.Ended {
		c.last = next
	}
	return err
}

// finish is for a helper that has ended. Unless it was killed, it has told how the command did.
func (c *conversation) finish() (status syscall.WaitStatus, told bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() { _ = c.conn.Close() }()
	_ = c.receive() // A share may have taken the last report.
	return c.last.Status, c.last.Ended
}
