package lease

import (
	"io"
	"sync"
)

// Conn is one end of a conversation.
type Conn interface {
	// Send queues a message. It never blocks, so it may be called under a lock. Messages sent
	// after the conversation has ended are dropped.
	Send(Message)
	// Receive returns the next message, or an error once the conversation has ended.
	Receive() (Message, error)
	// Close ends the conversation. What was sent before is still delivered.
	Close()
}

// Pipe returns the two ends of a conversation within a process.
func Pipe() (Conn, Conn) {
	a, b := newMailbox(), newMailbox()
	return pipeEnd{in: a, out: b}, pipeEnd{in: b, out: a}
}

type pipeEnd struct{ in, out *mailbox }

func (p pipeEnd) Send(m Message)            { p.out.put(m) }
func (p pipeEnd) Receive() (Message, error) { return p.in.take() }

func (p pipeEnd) Close() {
	p.in.close()
	p.out.close()
}

// mailbox is a queue with no bound. The lease period bounds it in effect: a peer that stops
// reading also stops reporting, and is cut off.
type mailbox struct {
	mu       sync.Mutex
	changed  sync.Cond
	messages []Message
	closed   bool
}

func newMailbox() *mailbox {
	b := &mailbox{}
	b.changed.L = &b.mu
	return b
}

func (b *mailbox) put(m Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.messages = append(b.messages, m)
		b.changed.Signal()
	}
}

func (b *mailbox) take() (Message, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.messages) == 0 {
		if b.closed {
			return Message{}, io.EOF
		}
		b.changed.Wait()
	}
	m := b.messages[0]
	b.messages = b.messages[1:]
	return m, nil
}

func (b *mailbox) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Broadcast()
}
