package pull

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/net/http/httpguts"

	"example.com/fission-bundle/internal/wire"
)

// message does not wait for the broker to confirm anything: if word is lost, it comes again.
type message struct {
	received  jetstream.Msg
	from      *Subscription
	id        string
	published time.Time
}

func (m *message) ID() string           { return m.id }
func (m *message) Body() []byte         { return m.received.Data() }
func (m *message) Published() time.Time { return m.published }
func (m *message) KeepAlive()           { _ = m.received.InProgress() }
func (m *message) SetAside()            { m.from.makeRoom(m.id) }

func (m *message) Header() http.Header {
	header := m.from.binding.Header(m.received.Headers())
	header.Del(wire.HeaderSubject)
	if subject := m.received.Subject(); m.from.binding.Subject != "" && httpguts.ValidHeaderFieldValue(subject) {
		header.Set(wire.HeaderSubject, subject)
	}
	return header
}

func (m *message) Ack() error {
	defer m.from.makeRoom(m.id)
	err := m.received.Ack()
	if errors.Is(err, nats.ErrReconnectBufExceeded) { // The connection is down, for now.
		return m.from.binding.Broker.Explain(err)
	}
	return err
}

func (m *message) Release() {
	defer m.from.makeRoom(m.id)
	giveBack(m.received)
}

// giveBack asks for a delay, since the broker stores that. It forgets a plain Nak if it restarts too.
func giveBack(received jetstream.Msg) {
	_ = received.NakWithDelay(time.Millisecond) // If that is lost, the message comes again after ackWait.
}

// PlainHeader returns those of a message's headers that HTTP allows, and that are not NATS's own.
func PlainHeader(stored nats.Header) http.Header {
	header := http.Header{}
	for name, values := range stored {
		if !httpguts.ValidHeaderFieldName(name) || strings.HasPrefix(http.CanonicalHeaderKey(name), "Nats-") {
			continue
		}
		for _, value := range values {
			if httpguts.ValidHeaderFieldValue(value) {
				header.Add(name, value)
			}
		}
	}
	return header
}
