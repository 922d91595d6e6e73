package lease

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/rest"
)

// Path is where a pool manager's internal listener accepts conversations.
const Path = "/poolmgr/v1/leases"

// protocol is what the HTTP connection is upgraded to: one JSON message a line, both ways.
const protocol = "fission-leases/1"

// Dial opens a conversation with a pool manager in another process.
func Dial(ctx context.Context, poolManager *rest.Client) (Conn, error) {
	reply, err := poolManager.Open(ctx, rest.Request{
		Method: http.MethodGet,
		Path:   Path,
		Header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}},
	})
	if err != nil {
		return nil, err
	}
	stream, upgraded := reply.Body.(io.ReadWriteCloser)
	if !upgraded {
		reply.Body.Close()
		return nil, fmt.Errorf("%s is not a pool manager", poolManager.URL())
	}
	return overStream(stream, stream), nil
}

// Accept takes over the connection of a request that Dial made.
func Accept(w http.ResponseWriter, r *http.Request) (Conn, error) {
	if asked := r.Header.Get("Upgrade"); asked != protocol {
		return nil, store.BadRequestf("this pool manager speaks %s, not %q", protocol, asked)
	}
	w.Header().Set("Connection", "Upgrade")
	w.Header().Set("Upgrade", protocol)
	w.WriteHeader(http.StatusSwitchingProtocols)
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	return overStream(buffered, conn), nil
}

type streamEnd struct {
	in     *json.Decoder
	out    *mailbox
	stream io.Closer
	sent   chan struct{} // Closed when nothing more will be written.
}

func overStream(in io.Reader, out io.WriteCloser) Conn {
	end := &streamEnd{in: json.NewDecoder(in), out: newMailbox(), stream: out, sent: make(chan struct{})}
	go func() {
		defer close(end.sent)
		defer end.stream.Close()
		defer end.out.close()
		for lines := json.NewEncoder(out); ; {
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
