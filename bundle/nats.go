package bundle

import (
	"errors"

	"example.com/fission-bundle/internal/broker"
)

// NATS locates a server of the user's own, which has JetStream.
type NATS struct {
	URL string
}

func (n *NATS) address() (broker.Address, error) { return broker.Address{}, errors.New("STUB") }
