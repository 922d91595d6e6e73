// Package proxy passes one request to an instance, and its reply back.
//
// It writes and reads a kept-alive connection on the caller's goroutine. That takes about half the
// processor time of httputil.ReverseProxy over http.Transport, and it knows exactly when a request
// did not arrive, and when an instance has finished with one whose caller has gone.
package proxy

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// bufferSize is the unit in which bodies are copied. A body that fits is sent along with its head.
const bufferSize = 32 << 10

// Proxy makes requests, and recycles them and their buffers. The zero value is ready.
type Proxy struct {
	buffers, requests sync.Pool
}

func (p *Proxy) buffer() *[bufferSize]byte {
	if buffer, found := p.buffers.Get().(*[bufferSize]byte); found {
		return buffer
	}
	return new([bufferSize]byte)
}

// Limits bound how long an instance may take.
type Limits struct {
	// Reply is the time from the last byte of the request to the head of the reply, and the longest
	// pause within a reply of known length.
	Reply time.Duration
	// StreamIdle is the longest pause within a reply of unknown length, and SocketIdle on an
	// upgraded connection. StreamTotal is the longest that either may last. Zero is no limit.
	StreamIdle, SocketIdle, StreamTotal time.Duration
}

// Request is a caller's request on its way to a function. Until it has arrived at one instance, it
// can be forwarded to another.
type Request struct {
	proxy  *Proxy
	w      http.ResponseWriter
	r      *http.Request
	limits Limits
	// first is all that is sent in one write: the head, and a small body.
	first []byte
	// streamed is set if more of the body follows first.
	streamed bool
	upgrade  string
}

// NewRequest begins a request for target, a path and query, with the caller's end-to-end headers
// that keep approves of. Headers already set on w outrank the function's in the reply.
func (p *Proxy) NewRequest(w http.ResponseWriter, r *http.Request, target string, keep func(name string) bool, limits Limits) *Request {
	q, found := p.requests.Get().(*Request)
	if !found {
		q = new(Request)
	}
	q.proxy, q.w, q.r, q.limits = p, w, r, limits
	for _, word := range []string{r.Method, " ", target, " HTTP/1.1\r\n"} {
		q.first = append(q.first, word...)
	}
	q.AddHeader("Host", r.Host)
	connection := r.Header["Connection"]
	for name, values := range r.Header {
		if name != "Content-Length" && name != "Expect" && !hopByHop(name, connection) && keep(name) {
			for _, value := range values {
				q.AddHeader(name, value)
			}
		}
	}
	// An upgrade to HTTP/2 would let the caller send further requests past the router.
	if protocol := r.Header.Get("Upgrade"); protocol != "" && httpguts.HeaderValuesContainsToken(connection, "upgrade") &&
		!strings.Contains(strings.ToLower(protocol), "h2") && r.ContentLength == 0 {
		q.upgrade = protocol
		q.AddHeader("Connection", "Upgrade")
		q.AddHeader("Upgrade", protocol)
	}
	return q
}

// Release recycles a request that is no longer used.
func (q *Request) Release() {
	if p := q.proxy; cap(q.first) <= 2*bufferSize {
		*q = Request{first: q.first[:0]}
		p.requests.Put(q)
	}
}

// AddHeader adds a header line, whose value is the parts together. Bytes that would end the line are percent-encoded.
func (q *Request) AddHeader(name string, parts ...string) {
	line := append(append(q.first, name...), ": "...)
	for _, part := range parts {
		line = appendValue(line, part)
	}
	q.first = append(line, "\r\n"...)
}

func appendValue(line []byte, value string) []byte {
	const hex = "0123456789ABCDEF"
	done := 0
	for i := range len(value) {
		if b := value[i]; b < ' ' && b != '\t' || b == 0x7f {
			line, done = append(append(line, value[done:i]...), '%', hex[b>>4], hex[b&15]), i+1
		}
	}
	return append(line, value[done:]...)
}

// Header returns the headers so far. It is for a request that is not sealed.
func (q *Request) Header() http.Header {
	header := http.Header{}
	_, lines, _ := strings.Cut(string(q.first), "\r\n")
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\r\n"), ": ")
		header.Add(name, value)
	}
	return header
}

// Seal ends the head. Of a small body it reads what has come, which is nearly always all of it: such
// a request needs no goroutine, and its caller's leaving is noticed while it waits for a slot.
func (q *Request) Seal() error {
	length := q.r.ContentLength
	if length < 0 {
		q.AddHeader("Transfer-Encoding", "chunked")
	} else if _, stated := q.r.Header["Content-Length"]; stated || length > 0 {
		q.AddHeader("Content-Length", strconv.FormatInt(length, 10))
	}
	q.first = append(q.first, "\r\n"...)
	if q.streamed = length != 0; length <= 0 || length > bufferSize {
		return nil
	}
	_ = http.NewResponseController(q.w).SetReadDeadline(time.Now().Add(q.limits.Reply)) // net/http clears it at the body's end.
	head := len(q.first)
	q.first = append(q.first, make([]byte, length)...)
	n, err := io.ReadAtLeast(q.r.Body, q.first[head:], 1)
	q.first, q.streamed = q.first[:head+n], int64(n) < length
	return err
}

// hopByHop reports whether a header concerns one connection only, given the Connection header.
func hopByHop(name string, connection []string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return connection != nil && httpguts.HeaderValuesContainsToken(connection, name)
}
