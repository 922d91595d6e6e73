package lease

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
)

// Path is where a pool manager's internal listener accepts conversations.
const Path = "/poolmgr/v1/leases"

// protocol is what the HTTP connection is upgraded to: one JSON message a line, both ways.
const protocol = "fission-leases/1"

// Dial opens a conversation with a pool manager in another process.
func Dial(ctx context.Context, poolManager *rest.Client) (Conn, error) {
	conn, err := poolManager.Upgrade(ctx, Path, protocol)
	if err != nil {
		return nil, err
	}
	return overStream(conn), nil
}

// Accept takes over the connection of a request that Dial made.
func Accept(w http.ResponseWriter, r *http.Request) (Conn, error) {
	conn, err := httpapi.Upgrade(w, r, protocol)
	if err != nil {
		return nil, err
	}
	return overStream(conn), nil
}

type streamEnd struct {
	in     *json.Decoder
	out    *mailbox
	stream io.Closer
	sent   chan struct{} // Closed when nothing more will be written.
}

func overStream(stream io.ReadWriteCloser) Conn {
	end := &streamEnd{in: json.NewDecoder(stream), out: newMailbox(), stream: stream, sent: make(chan struct{})}
	go func() {
		defer close(end.sent)
		defer end.stream.Close()
		defer end.out.close()
		for lines := json.NewEncoder(stream); ; {
			if m, err := end.out.take(); err != nil || lines.Encode(m) != nil {
				return
			}
		}
	}()
	return end
}

func (e *streamEnd) Send(m Message) { e.out.put(m) }

func (e *streamEnd) Receive() (m Message, err error) {
	err = e.in.Decode(&m)
	return m, err
}

// Close gives a peer that is not reading one second.
func (e *streamEnd) Close() {
	e.out.close()
	select {
	case <-e.sent:
	case <-time.After(time.Second):
		e.stream.Close()
	}
}
