package proxy

import "time"

// glanceTime is how long a request waits for its reply before it gets a clock and a watch on its
// caller. Most replies come sooner, and are spared the cost of both.
const glanceTime = 20 * time.Millisecond

// glance sends a whole request, and buffers what comes of the reply within glanceTime. It returns
// how much was sent. An error is left for the next write or read to meet again.
func (c *conn) glance(request []byte) (sent int) {
	_ = c.SetReadDeadline(time.Now().Add(glanceTime))
	if sent = c.Ask(request); sent == len(request) {
		_, _ = c.in.Peek(1)
	}
	return sent
}
