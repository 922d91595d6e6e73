package proxy

import (
	"errors"
	"io"
	"net/http"
	"os"
)

// tunnel joins the caller's connection to the instance's after an upgrade, until either side ends.
func (x *exchange) tunnel(reply *http.Response) error {
	header := x.copyHeader(reply)
	header.Set("Connection", "Upgrade")
	header["Upgrade"] = reply.Header["Upgrade"]
	x.begin(http.StatusSwitchingProtocols)
	caller, buffered, err := http.NewResponseController(x.w).Hijack()
	if err != nil {
		x.clock.abandon()
		return err
	}
	x.clock.beginReply(x.limits.SocketIdle, x.limits.StreamTotal)

	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_ = x.pump(x.conn, buffered) // However it ends, the caller has no more to say.
		x.clock.abandon()
	}()
	err = x.pump(caller, x.conn.in)
	caller.Close()
	x.conn.Close()
	<-sent
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil // A socket may end in any other way, with no fault.
}

// pump copies until a read fails, which it reports, or a write does.
func (x *exchange) pump(to io.Writer, from io.Reader) error {
	buffer := make([]byte, 8<<10) // Not from the pool: sockets are many, long-lived and mostly quiet.
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return nil
			}
			x.clock.progress()
		}
		if err != nil {
			return err
		}
	}
}
