package proxy

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httputil"
	"sync/atomic"
	"time"
)

// linger is how long the rest of a body that the function did not wait for is read and dropped.
// Many clients read no reply until they have sent everything, and would see only a reset.
const linger = 2 * time.Second

// upload is the copying of a request's body, which goes on beside the reply.
type upload struct {
	done chan struct{}
	// received is set once the caller has sent all of it.
	received atomic.Bool
	// starved is set while it waits for the caller.
	starved atomic.Bool
	// delivered is set, before done is closed, if the instance has been sent all of it.
	delivered bool
}

func (x *exchange) startUpload() {
	caller := http.NewResponseController(x.w)
	// Both fail only on a connection that needs neither.
	_ = caller.EnableFullDuplex()
	_ = caller.SetReadDeadline(time.Time{}) // The clock covers both ends from here.
	x.upload = &upload{done: make(chan struct{})}
	go func() {
		defer close(x.upload.done)
		x.upload.delivered = x.copyBody()
	}()
}

// copyBody reads the body to its end, and passes it on for as long as the instance takes it.
func (x *exchange) copyBody() (delivered bool) {
	buffer := x.proxy.buffer()
	defer x.proxy.buffers.Put(buffer)
	var out io.Writer = x.conn
	chunked := x.r.ContentLength < 0
	if chunked {
		out = httputil.NewChunkedWriter(x.conn)
	}
	var sendErr error
	for !x.upload.received.Load() {
		x.upload.starved.Store(true)
		n, err := x.r.Body.Read(buffer[:])
		x.upload.starved.Store(false)
		if err != nil && err != io.EOF {
			x.clock.abandon()
			return false
		}
		x.upload.received.Store(err == io.EOF)
		if n > 0 && sendErr == nil {
			if _, sendErr = out.Write(buffer[:n]); sendErr == nil {
				x.clock.progress()
			}
		}
	}
	if chunked && sendErr == nil {
		_, sendErr = io.WriteString(x.conn, "0\r\n\r\n")
	}
	return sendErr == nil
}

// blameCaller is for a time limit that passed while the caller was stalling. The instance is at
// fault only if it does not let go once it is told.
func (x *exchange) blameCaller() error {
	x.clock.abandon()
	x.clock.progress()
	_, err := io.Copy(io.Discard, x.conn)
	return cmp.Or(err, io.ErrUnexpectedEOF)
}

// endUpload stops the upload, if there is one, and reports whether the instance got the whole request.
func (x *exchange) endUpload(answered bool) (delivered bool) {
	if x.upload == nil {
		return true
	}
	_ = x.conn.SetWriteDeadline(time.Now()) // The instance may have stopped reading.
	if !x.upload.received.Load() {
		x.conn.Close()
		x.w.Header().Set("Connection", "close") // For a failure's reply: what is left must not pass for a request.
		caller, deadline := http.NewResponseController(x.w), time.Now()
		if answered {
			_ = caller.Flush()
			deadline = deadline.Add(linger)
		}
		_ = caller.SetReadDeadline(deadline)
		<-x.upload.done
		return false
	}
	select {
	case <-x.upload.done:
	case <-time.After(10 * time.Millisecond): // Progress has moved the deadline again.
		x.conn.Close()
		<-x.upload.done
		return false
	}
	return x.upload.delivered
}
