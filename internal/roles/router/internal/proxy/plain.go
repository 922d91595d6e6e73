package proxy

import (
	"bytes"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// plainReply is the usual reply: small, whole, of a stated length, and on a connection that stays
// open. Reading one needs no map, where http.ReadResponse builds one.
type plainReply struct {
	status int
	// names and values are the header's lines.
	names, values []string
	body          []byte
}

// parse reports whether data is exactly one plain reply. All that is odd or wrong is left to
// http.ReadResponse. The reply reuses its slices, and its body is part of data.
func (p *plainReply) parse(data []byte) bool {
	const statusLine = "HTTP/1.1 200 "
	head, body, whole := bytes.Cut(data, []byte("\r\n\r\n"))
	if !whole || len(body) > smallReply {
		return false
	}
	first, lines := cutLine(string(head))
	if len(first) < len(statusLine) || first[:9] != statusLine[:9] || first[12] != ' ' || !httpguts.ValidHeaderFieldValue(first) {
		return false
	}
	p.status, _ = strconv.Atoi(first[9:12]) // Zero if it is no number.
	if p.status < http.StatusOK || p.status == http.StatusNoContent || p.status == http.StatusNotModified {
		return false
	}
	p.names, p.values, p.body = p.names[:0], p.values[:0], body
	for lines != "" {
		var line string
		line, lines = cutLine(lines)
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return false
		}
		if name, value = http.CanonicalHeaderKey(name), textproto.TrimString(value); slices.Contains(p.names, name) {
			return false
		}
		switch name {
		case "Content-Length":
			if length, err := strconv.ParseUint(value, 10, 16); err != nil || int(length) != len(body) {
				return false
			}
		case "Connection":
			if !strings.EqualFold(value, "keep-alive") {
				return false
			}
		case "Transfer-Encoding", "Trailer", "Pragma":
			return false
		}
		p.names, p.values = append(p.names, name), append(p.values, value)
	}
	return slices.Contains(p.names, "Content-Length")
}

// cutLine leaves a line that ends in anything but CRLF invalid.
func cutLine(text string) (line, rest string) {
	if end := strings.IndexByte(text, '\r'); end >= 0 && strings.HasPrefix(text[end+1:], "\n") {
		return text[:end], text[end+2:]
	}
	return text, ""
}

// relayPlain sends the caller a plain reply, if that is what has come.
func (q *Request) relayPlain(c *conn) (head Head, relayed bool) {
	data, _ := c.in.Peek(c.in.Buffered()) // Neither this nor Discard can fail on what is buffered.
	reply := &c.plain
	if q.r.Method == http.MethodHead || !reply.parse(data) {
		return Head{}, false
	}
	header, values := q.w.Header(), slices.Clone(reply.values)
	for i, name := range reply.names {
		if name != "Content-Length" { // It costs net/http less to work that out.
			passHeader(header, name, values[i:i+1:i+1], nil)
		}
	}
	forbidGuessedType(header)
	head = Head{Status: reply.status, At: time.Now(), Unheard: q.r.Context().Err() != nil}
	q.w.WriteHeader(reply.status)
	_, _ = q.w.Write(reply.body)
	_, _ = c.in.Discard(len(data))
	return head, true
}
