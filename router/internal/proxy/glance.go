package proxy

import "time"

// glanceTime is the longest that a request waits for its reply before it gets a clock and a watch on
// its caller. Most replies come sooner, and are spared the cost of both.
const glanceTime = 20 * time.Millisecond

// glance sends a whole request, and buffers what comes of the reply within glanceTime. It returns
// how much was sent. An error is left for the next write or read to meet again.
func (c *conn) glance(request []byte) (sent int) {
	if time.Until(c.glanceEnds) < glanceTime/2 { // One deadline serves many requests.
		c.glanceEnds = time.Now().Add(glanceTime)
		_ = c.SetDeadline(c.glanceEnds)
	}
	sent, err := c.Write(request)
	if err == nil {
		_, _ = c.in.Peek(1)
	}
	return sent
}
