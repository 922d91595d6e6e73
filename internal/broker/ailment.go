package broker

import (
	"github.com/nats-io/nats.go"

	"example.com/fission-bundle/internal/httpapi"
)

// AilmentSubject is where the built-in broker says, every second, why it cannot store. It would not
// answer a publisher at all. Once it is well, it drops all connections.
const AilmentSubject = SubjectPrefix + "ailment"

func (c *Client) noteAilment(message *nats.Msg) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ailment = string(message.Data)
}

// ailing returns the error for a broker that is there, and cannot store.
func (c *Client) ailing() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ailment == "" {
		return nil
	}
	return httpapi.Unavailablef("%s %s", c, c.ailment)
}
