package intake

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// FuzzConversations holds our connection, and package socket's beneath it, to changing nothing for a caller
// within the limits: whatever it sends, in two writes, it is answered as by net/http alone.
func FuzzConversations(f *testing.F) {
	for _, seed := range []string{
		get + "\r\n" + get + "Connection: close\r\n\r\n", post + "Content-Length: 1\r\n\r\nb" + get + "\r\n", "GET / HT",
		post + "Expect: 100-continue\r\n" + chunked + "1\r\nb\r\n0\r\nA: b\r\n\r\n" + get + "\r\n",
		"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nbbOPTIONS * HTTP/1.0\r\n\r\n",
	} {
		f.Add([]byte(seed), uint(len(seed)/2))
	}
	dir, err := os.MkdirTemp("", "intake") // A test's own directory is too long for a socket.
	testkit.Must(f, err)
	f.Cleanup(func() { _ = os.RemoveAll(dir) })
	patience := f.Context()
	for name, serve := range map[string]func(*http.Server, net.Listener) error{
		"theirs": (*http.Server).Serve,
		"ours": func(server *http.Server, listener net.Listener) error {
			return Serve(server, listener, Config{
				ClientTimeout: time.Minute, MaxConnections: 999, MaxBody: 1<<63 - 1, Patience: patience, Log: slog.New(slog.DiscardHandler),
			})
		},
	} {
		listener, err := net.Listen("unix", filepath.Join(dir, name)) // So many connections would use up TCP's ports.
		testkit.Must(f, err)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, r.Method, r.URL, r.Header)
			if r.Method != http.MethodPut {
				body, err := io.ReadAll(r.Body)
				fmt.Fprintln(w, string(body), err != nil)
			}
		})}
		go func() { _ = serve(server, listener) }()
		f.Cleanup(func() { _ = server.Close() })
	}
	date := regexp.MustCompile("\r\nDate: [^\r]*")
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		if len(text) > 1000 { // Longer replies are flushed early, and end the reading of the body.
			return
		}
		converse := func(name string) string {
			conn, err := net.Dial("unix", filepath.Join(dir, name))
			testkit.Must(t, err)
			defer conn.Close()
			cut %= uint(len(text) + 1)
			_, _ = conn.Write(text[:cut])
			_, _ = conn.Write(text[cut:])
			_ = conn.(*net.UnixConn).CloseWrite()
			replies, _ := io.ReadAll(conn) // What was left unread resets it.
			return date.ReplaceAllString(string(replies), "")
		}
		testkit.Same(t, "the replies", converse("ours"), converse("theirs"))
	})
}
