package socket

import (
	"errors"
	"os"
	"sync"
	"time"
)

// readDeadline is put off, or lifted, several times for each request. The socket is told only when
// it comes nearer, and otherwise once the one that it has passes.
type readDeadline struct {
	sync.Mutex
	// armed is the socket's, and never later than wanted. Zero is none.
	wanted, armed time.Time
}

// SetReadDeadline is net.Conn's.
func (c *Conn) SetReadDeadline(t time.Time) error {
	d := &c.deadline
	d.Lock()
	defer d.Unlock()
	d.wanted = t
	if t.IsZero() || !d.armed.IsZero() && !t.Before(d.armed) {
		return nil
	}
	d.armed = t
	return c.Duplex.SetReadDeadline(t)
}

// SetDeadline is net.Conn's.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// await calls step whenever the socket may be readable, until that reports true or the wanted deadline passes.
func (c *Conn) await(step func(fd uintptr) bool) error {
	for {
		if err := c.raw.Read(step); err == nil || !errors.Is(err, os.ErrDeadlineExceeded) || !c.rearm() {
			return err
		}
	}
}

// rearm reports false if the wanted deadline has passed.
func (c *Conn) rearm() bool {
	d := &c.deadline
	d.Lock()
	defer d.Unlock()
	if !d.wanted.IsZero() && time.Until(d.wanted) <= 0 {
		return false
	}
	d.armed = d.wanted
	_ = c.Duplex.SetReadDeadline(d.armed) // It fails only on a closed connection, which the next read reports.
	return true
}
