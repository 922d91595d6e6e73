package proxy

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/runner"
)

// instance serves each connection to a Unix socket with a script.
func instance(t testing.TB, script func(net.Conn, *bufio.Reader)) *Backend {
	dir, err := os.MkdirTemp("", "proxy") // A test's own directory is too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	backend := NewBackend(runner.Endpoint{Network: "unix", Address: listener.Addr().String()})
	t.Cleanup(func() {
		backend.Close()
		listener.Close()
		_ = os.Remove(dir)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				script(conn, bufio.NewReader(conn))
			}()
		}
	}()
	return backend
}

// answering reads one request's head, sends a reply as it is, and hangs up.
func answering(reply string) func(net.Conn, *bufio.Reader) {
	return func(conn net.Conn, in *bufio.Reader) {
		if _, err := http.ReadRequest(in); err == nil {
			_, _ = io.WriteString(conn, reply)
		}
	}
}

// exchangeWith sends a raw request through the proxy, and returns the raw reply.
func exchangeWith(t *testing.T, backend *Backend, request string) (string, Result) {
	t.Helper()
	results := make(chan Result, 1)
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		q := new(Proxy).NewRequest(w, r, r.RequestURI, func(string) bool { return true }, Limits{Reply: time.Minute})
		if err := q.Seal(); err != nil {
			t.Error(err)
		}
		results <- q.Forward(backend)
	}))
	defer router.Close()
	conn, err := net.Dial("tcp", router.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, request)
	reply, _ := io.ReadAll(conn)
	return string(reply), <-results
}

const (
	plainGet  = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	plainPost = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi"
	ok        = "HTTP/1.1 200 OK\r\n"
)

func TestReplies(t *testing.T) {
	for _, test := range []struct {
		name, request, reply string
		outcome              Outcome
		has, lacks           string
	}{
		{"no type is guessed", plainGet, ok + "Content-Length: 3\r\n\r\n<p>", Answered, "<p>", "Content-Type"},
		{"an empty reply keeps its length", plainGet, ok + "Content-Length: 0\r\n\r\n", Answered, "Content-Length: 0", "chunked"},
		{"so does the largest plain one", plainGet, ok + "Content-Length: 2048\r\n\r\n" + strings.Repeat("x", smallReply), Answered, "Content-Length: 2048", "chunked"},
		{"hop headers stop", plainGet, ok + "Connection: X-Hop\r\nX-Hop: 1\r\nX-End: 1\r\n\r\n", Answered, "X-End", "X-Hop"},
		{"ended by a close", plainGet, ok + "\r\nall of it", Answered, "all of it", "Content-Length: 0"},
		{"early hints", plainGet, "HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "\r\n", Answered, "200 OK", "103"},
		{"trailers", plainGet, ok + "Transfer-Encoding: chunked\r\nTrailer: Sum\r\n\r\n1\r\na\r\n0\r\nSum: 7\r\n\r\n", Answered, "0\r\nSum: 7", "Content-Length"},
		{"HEAD", "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n", ok + "Content-Length: 99\r\n\r\n", Answered, "Content-Length: 99", "chunked"},
		{"cut short", plainGet, ok + "Content-Length: 99\r\n\r\nhalf", Broken, "half", "chunked"},
		{"silence", plainPost, "", Broken, "", "hi"},
		{"not HTTP", plainGet, "Segmentation fault\n", Broken, "", "Segmentation"},
		{"an upgrade unasked", plainGet, "HTTP/1.1 101 Switching\r\nUpgrade: x\r\n\r\n", Broken, "", "Upgrade"},
		{"endless headers", plainGet, ok + strings.Repeat("X-Pad: "+strings.Repeat("x", 1000)+"\r\n", 2000) + "\r\n", Broken, "", "X-Pad"},
	} {
		reply, result := exchangeWith(t, instance(t, answering(test.reply)), test.request)
		if result.Outcome != test.outcome || !strings.Contains(reply, test.has) || strings.Contains(reply, test.lacks) {
			t.Errorf("%s: got %+v, and %.200q", test.name, result, reply)
		}
	}
}

func TestOnlyARequestThatDidNotArriveCountsAsUnreached(t *testing.T) {
	nobody := NewBackend(runner.Endpoint{Network: "unix", Address: "/nonexistent"})
	if _, result := exchangeWith(t, nobody, plainPost); result.Outcome != Unreached {
		t.Errorf("with no instance: %+v", result)
	}
	// It may have acted on the head, though its end leaves the body unread.
	hasty := instance(t, func(conn net.Conn, _ *bufio.Reader) { _, _ = io.ReadFull(conn, make([]byte, len(plainPost)-2)) })
	if _, result := exchangeWith(t, hasty, plainPost); result.Outcome != Broken {
		t.Errorf("with an instance that read the head: %+v", result)
	}
}

func TestConnectionsAreKeptAliveAndReplacedWhenClosed(t *testing.T) {
	closed := make(chan struct{})
	backend := instance(t, func(conn net.Conn, in *bufio.Reader) {
		for _, nth := range []string{"1", "2"} {
			answering(ok+"Content-Length: 1\r\n\r\n"+nth)(conn, in)
		}
		conn.Close()
		closed <- struct{}{}
	})
	for _, want := range []string{"1", "2", "1", "2"} {
		if reply, result := exchangeWith(t, backend, plainGet); result.Outcome != Answered || !strings.HasSuffix(reply, want) {
			t.Fatalf("want request %s of a connection; got %+v, and %q", want, result, reply)
		}
		if want == "2" {
			<-closed
		}
	}
}

func TestAnIdleTCPConnectionThatTheInstanceHasClosedIsNotUsed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	backend := NewBackend(runner.Endpoint{Network: "tcp", Address: server.Listener.Addr().String()})
	defer backend.Close()
	for range 3 {
		if _, result := exchangeWith(t, backend, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx"); result.Outcome != Answered {
			t.Fatalf("got %+v", result)
		}
		server.CloseClientConnections()
	}
}

func TestAReplyMayComeAfterTheGlanceAndALargeRequestOutlastIt(t *testing.T) {
	backend := instance(t, func(conn net.Conn, in *bufio.Reader) {
		for {
			if _, err := in.Peek(1); err != nil {
				return
			}
			<-time.After(2 * glanceTime) // The function is slow.
			answering(ok+"Content-Length: 4\r\n\r\nlate")(conn, in)
		}
	})
	large := "GET / HTTP/1.1\r\nHost: a\r\nX-Pad: " + strings.Repeat("x", 900_000) + "\r\n\r\n"
	for _, request := range []string{plainGet, large, plainGet} {
		if reply, result := exchangeWith(t, backend, request); result.Outcome != Answered || !strings.HasSuffix(reply, "late") {
			t.Errorf("got %+v, and %q", result, reply)
		}
	}
}
