package streaming

import (
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/stan.go"
)

type message struct{ received *stan.Msg }

// ID has the time, since a channel that is made anew counts from 1 again.
func (m message) ID() string           { return fmt.Sprintf("%d-%x", m.received.Sequence, m.received.Timestamp) }
func (m message) Header() http.Header  { return http.Header{} }
func (m message) Body() []byte         { return m.received.Data }
func (m message) Published() time.Time { return time.Unix(0, m.received.Timestamp) }
func (m message) Ack() error           { return m.received.Ack() }

// KeepAlive has no word in the protocol. No other replica gets the message while this one is connected.
func (m message) KeepAlive() {}

// Release has none either. Closing the subscription gives back all that is not acknowledged.
func (m message) Release() {}
