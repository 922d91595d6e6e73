package proxy

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/fission-bundle/internal/testkit"
)

func keepAll(string) bool { return true }

// servable reads a request as net/http's server would before it calls a handler.
func servable(text string) (r *http.Request, body []byte) {
	r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
	if err != nil || r.ProtoMajor != 1 || !httpguts.ValidHostHeader(r.Host) {
		return nil, nil
	}
	for name := range r.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, nil
		}
	}
	if body, err = io.ReadAll(r.Body); err != nil {
		return nil, nil
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r, body
}

// FuzzRequests holds the instance to getting the caller's request, and no other: neither that nor a
// parameter's value can add a header, or move the body's end.
func FuzzRequests(f *testing.F) {
	for _, request := range []string{
		plainGet, plainPost, "GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade, b, content-length\r\nUpgrade: websocket\r\nB: c\r\n d\r\n\r\n",
		"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\nTrailer: A\r\n\r\n2;x\r\nhi\r\n0\r\nA: b\r\n\r\n",
	} {
		f.Add(request, "a\r\nB: c")
	}
	type arrival struct {
		*http.Request
		body, rest []byte
		err        error
	}
	arrivals := make(chan arrival, 1)
	backend := instance(f, func(conn net.Conn, in *bufio.Reader) {
		var got arrival
		if got.Request, got.err = http.ReadRequest(in); got.err == nil {
			got.body, got.err = io.ReadAll(got.Body)
		}
		_, _ = io.WriteString(conn, ok+"Connection: close\r\nContent-Length: 0\r\n\r\n")
		got.rest, _ = io.ReadAll(in)
		arrivals <- got
	})
	f.Fuzz(func(t *testing.T, text, param string) {
		r, body := servable(text)
		if r == nil || r.Header["Param"] != nil {
			return
		}
		q := new(Proxy).NewRequest(httptest.NewRecorder(), r, "/", keepAll, Limits{Reply: time.Minute})
		q.AddHeader("Param", param)
		testkit.Must(t, q.Seal())
		testkit.Must(t, q.Forward(backend).Err)
		got := <-arrivals
		if got.err != nil || got.Method != r.Method || got.Host != r.Host || !bytes.Equal(got.body, body) || len(got.rest) > 0 {
			t.Fatalf("the instance got %+v, with body %q, error %v and %q left", got.Request, got.body, got.err, got.rest)
		}
		for name, values := range got.Header {
			if name != "Param" && name != "Content-Length" && name != "Cache-Control" && (q.upgrade == "" || !hopByHop(name, nil)) &&
				strings.Join(strings.Fields(strings.Join(values, "|")), " ") != strings.Join(strings.Fields(strings.Join(r.Header[name], "|")), " ") {
				t.Errorf("the instance got %s: %q", name, values)
			}
		}
	})
}

// FuzzReplies holds the caller to getting, as a whole reply, just what net/http would read as one.
func FuzzReplies(f *testing.F) {
	for reply := range replyForms() {
		f.Add(reply, false)
	}
	f.Add("HTTP/1.1 100 Continue\r\n\r\n"+ok+"Transfer-Encoding: chunked\r\nTrailer: A\r\n\r\n2\r\nhi\r\n0\r\nA: b\r\n\r\n", false)
	f.Add(ok+"Content-Length: 2\r\n\r\n", true)
	var reply atomic.Value
	endpoint := instance(f, func(conn net.Conn, in *bufio.Reader) { answering(reply.Load().(string))(conn, in) }).endpoint
	f.Fuzz(func(t *testing.T, text string, head bool) {
		reply.Store(text)
		r := httptest.NewRequest(map[bool]string{false: http.MethodGet, true: http.MethodHead}[head], "/", nil)
		got, backend := httptest.NewRecorder(), NewBackend(endpoint)
		defer backend.Close()
		q := new(Proxy).NewRequest(got, r, "/", keepAll, Limits{Reply: time.Minute})
		testkit.Must(t, q.Seal())
		result := q.Forward(backend)

		in := bufio.NewReader(strings.NewReader(text))
		want, err := http.ReadResponse(in, r)
		for err == nil && want.StatusCode/100 == 1 && want.StatusCode != http.StatusSwitchingProtocols {
			want, err = http.ReadResponse(in, r)
		}
		var body []byte
		if err == nil {
			body, err = io.ReadAll(want.Body)
		}
		if whole := err == nil && want.StatusCode >= http.StatusOK; whole != (result.Outcome == Answered) {
			t.Fatalf("the result is %+v; net/http reads %+v, %v", result, want, err)
		} else if whole && (got.Code != want.StatusCode || !bytes.Equal(got.Body.Bytes(), body)) {
			t.Errorf("the caller got %d %q; net/http reads %d %q", got.Code, got.Body, want.StatusCode, body)
		}
	})
}
