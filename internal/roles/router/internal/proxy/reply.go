package proxy

import (
	"errors"
	"io"
	"net/http"
)

// smallReply fits in net/http's buffers with its head, so that writing it cannot block.
const smallReply = 2 << 10

// relayReply reports whether the connection is fit for another request.
func (x *exchange) relayReply() (reusable bool, err error) {
	reply, err := x.readHead()
	if err != nil {
		return false, err
	}
	if reply.StatusCode == http.StatusSwitchingProtocols {
		if x.upgrade == "" {
			return false, errors.New("it switched protocols unasked")
		}
		return false, x.tunnel(reply)
	}

	header := x.copyHeader(reply)
	forbidGuessedType(header)
	if x.upload != nil && !x.upload.received.Load() {
		header.Set("Connection", "close") // The rest of the body may never be read.
	}
	x.begin(reply.StatusCode)

	switch length := reply.ContentLength; {
	case reply.Body == http.NoBody:
	case length > 0 && length <= int64(min(smallReply, x.conn.in.Buffered())):
		body, _ := x.conn.in.Peek(int(length)) // Neither can fail on what is buffered.
		_, _ = x.w.Write(body)
		_, _ = x.conn.in.Discard(len(body))
	default:
		err = x.streamBody(reply)
	}
	return err == nil && !reply.Close && x.conn.in.Buffered() == 0, err
}

func (x *exchange) copyHeader(reply *http.Response) http.Header {
	header, connection := x.w.Header(), reply.Header["Connection"]
	for name, values := range reply.Header {
		passHeader(header, name, values, connection)
	}
	return header
}

// passHeader gives the caller one of the function's headers, unless the router has set its own.
func passHeader(to http.Header, name string, values, connection []string) {
	switch ours, set := to[name]; {
	case hopByHop(name, connection):
	case !set:
		to[name] = values
	case name == "Vary":
		to[name] = append(ours, values...)
	}
}

// forbidGuessedType keeps net/http from giving a type to a reply that states none.
func forbidGuessedType(header http.Header) {
	if _, stated := header["Content-Type"]; !stated {
		header["Content-Type"] = nil
	}
}

// streamBody passes on each piece as it comes. If the caller leaves, it reads on until the instance stops.
func (x *exchange) streamBody(reply *http.Response) error {
	if reply.ContentLength < 0 {
		x.clock.beginReply(x.limits.StreamIdle, x.limits.StreamTotal)
	} else {
		x.clock.beginReply(x.limits.Reply, 0)
	}
	caller := http.NewResponseController(x.w)
	buffer := x.proxy.buffer()
	defer x.proxy.buffers.Put(buffer)

	var sendErr error
	send := func(piece []byte, more bool) {
		if sendErr != nil {
			return
		}
		if _, sendErr = x.w.Write(piece); sendErr == nil && more {
			sendErr = caller.Flush()
		}
		if sendErr != nil {
			x.clock.abandon()
		}
	}
	if x.conn.in.Buffered() == 0 || reply.Trailer != nil {
		send(nil, true) // The head: the body may be long in coming, and trailers need a chunked reply.
	}
	for {
		x.clock.progress()
		n, err := reply.Body.Read(buffer[:])
		send(buffer[:n], err != io.EOF)
		if err == io.EOF {
			for name, values := range reply.Trailer {
				x.w.Header()[http.TrailerPrefix+name] = values
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}
