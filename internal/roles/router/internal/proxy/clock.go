package proxy

import (
	"sync"
	"time"
)

// clock keeps the deadline of an exchange's connection. The goroutines that copy each way, and the
// one that notices the caller leave, all move it.
type clock struct {
	conn *conn
	// windDown is how long an instance has to end a reply that it has begun and nobody is reading.
	windDown time.Duration

	mu sync.Mutex
	// pause is the longest time with no progress, and end the latest deadline. Zero is no limit.
	pause     time.Duration
	end       time.Time
	replying  bool
	abandoned bool
}

// progress restarts the pause.
func (c *clock) progress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setDeadline()
}

func (c *clock) setDeadline() {
	deadline := c.end
	if next := time.Now().Add(c.pause); c.pause > 0 && (deadline.IsZero() || next.Before(deadline)) {
		deadline = next
	}
	_ = c.conn.SetDeadline(deadline) // It fails only on a closed connection, which the next read reports.
}

// beginReply sets the limits for the rest of the reply.
func (c *clock) beginReply(pause, total time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replying, c.pause = true, pause
	if c.abandoned {
		total = c.windDown
	}
	if total > 0 {
		c.end = time.Now().Add(total)
	}
	c.setDeadline()
}

// abandon tells the instance that the caller has gone, by closing only the sending half. The other
// half then shows when the function has really stopped, so that its slot is not given out too soon.
func (c *clock) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.abandoned {
		return
	}
	c.abandoned = true
	_ = c.conn.CloseWrite() // If this fails, the instance has hung up already.
	if c.replying {
		c.end = time.Now().Add(c.windDown)
		c.setDeadline()
	}
}

func (c *clock) isAbandoned() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.abandoned
}
