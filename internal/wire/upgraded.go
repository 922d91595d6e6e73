package wire

import (
	"io"
	"net"
)

// Upgraded is a connection that HTTP has handed over to another protocol.
type Upgraded struct {
	net.Conn
	// In gives what HTTP had read ahead, and then the rest.
	In io.Reader
}

func (u Upgraded) Read(p []byte) (int, error) { return u.In.Read(p) }
