package proxy

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// replyForms tells, for each, whether it is plain.
func replyForms() map[string]bool {
	const rest = "Content-Length: 2\r\n\r\nhi"
	return map[string]bool{
		ok + rest: true,
		ok + "content-type:\ttext/plain \r\nConnection: Keep-Alive\r\nX-Empty:\r\n" + rest: true,
		"HTTP/1.1 500 \r\nContent-Length: 0\r\n\r\n":                                       true,

		ok + "\r\n":                            false,
		ok + rest + "!":                        false,
		ok + rest[:len(rest)-1]:                false,
		ok + "Content-Length: +2\r\n\r\nhi":    false,
		ok + "Content-Length: 3\r\n" + rest:    false,
		ok + "Connection: close\r\n" + rest:    false,
		ok + "Transfer-Encoding: x\r\n" + rest: false,
		ok + "A: 1\r\na: 2\r\n" + rest:         false,
		ok + "A: 1\r\n 2\r\n" + rest:           false,
		ok + "A: 1\nB: 2\r\n" + rest:           false,
		ok + "A: 1\rB: 2\r\n" + rest:           false,
		ok + "A : 1\r\n" + rest:                false,
		"HTTP/1.0 200 OK\r\n" + rest:           false,
		"HTTP/1.1 200 OK\nA: 1\r\n" + rest:     false,
		"HTTP/1.1 103 Early Hints\r\n" + rest:  false,
		"HTTP/1.1 204 No Content\r\n" + rest:   false,
		"HTTP/1.1 304 Not Modified\r\n" + rest: false,
		"HTTP/1.1 2000 Rather Long\r\n" + rest: false,
	}
}

func TestOnlyTheUsualReplyIsPlain(t *testing.T) {
	for reply, want := range replyForms() {
		if got := new(plainReply).parse([]byte(reply)); got != want {
			t.Errorf("%q: plain is %t, want %t", reply, got, want)
		}
	}
}

func FuzzAPlainReplyIsWhatNetHTTPReads(f *testing.F) {
	for reply := range replyForms() {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var plain plainReply
		if !plain.parse([]byte(text)) {
			return
		}
		in := bufio.NewReader(strings.NewReader(text))
		want, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer want.Body.Close()
		body, err := io.ReadAll(want.Body)
		if rest, _ := io.ReadAll(in); err != nil || len(rest) > 0 || want.Close || want.StatusCode != plain.status || string(body) != string(plain.body) {
			t.Fatalf("read %+v; net/http reads %+v with body %q, error %v and %q left", plain, want, body, err, rest)
		}
		header := http.Header{}
		for i, name := range plain.names {
			header[name] = []string{plain.values[i]}
		}
		if diff := cmp.Diff(want.Header, header); diff != "" {
			t.Fatal(diff)
		}
	})
}
