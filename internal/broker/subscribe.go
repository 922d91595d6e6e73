package broker

import "github.com/nats-io/nats.go"

// listener is a standing interest in a subject.
type listener struct {
	subject, group string
	handle         nats.MsgHandler
	// subscription is that on the latest connection, if there has been one.
	subscription *nats.Subscription
}

// attach fails only on a connection that has ended, and the next one brings another call.
func (l *listener) attach(conn *nats.Conn) {
	l.subscription, _ = conn.QueueSubscribe(l.subject, l.group, l.handle)
}

// Subscribe passes on the messages of a subject that no stream stores, whenever there is a
// connection, until stop is called. The members of a group, if one is named, share them.
func (c *Client) Subscribe(subject, group string, handle nats.MsgHandler) (stop func()) {
	l := &listener{subject: subject, group: group, handle: handle}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listeners[l] = true; c.js != nil {
		l.attach(c.js.Conn())
	}
	c.start()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, l)
		_ = l.subscription.Unsubscribe() // Only one that is not there fails.
	}
}
