package e2e

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func wantNext(t *testing.T, stream io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(stream, got); err != nil || string(got) != want {
		t.Fatalf("want %q, got %q, %v", want, got, err)
	}
}

func TestEventsArriveAsTheyAreSentAndOutlastTheTimeout(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	url := p.deploy("events", "--fntimeout", "2")
	response, err := newClient().Get(url + gate.query + "act=events")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	wantNext(t, response.Body, "data: first\n\n")

	// A later request with no reply times out, so the stream is older than the limit.
	get(url+gate.query).wantFailure(t, http.StatusGatewayTimeout, "function_timeout")
	gate.open()
	if rest := readReply(response, nil); rest.body != "data: last\n\n" || rest.err != nil {
		t.Errorf("the stream ended with %+v", rest)
	}
}

func TestBodiesStreamBothWaysAtOnce(t *testing.T) {
	t.Parallel()
	url := start(t).deploy("echo") + "act=echo"
	body, upload := io.Pipe()
	defer func() { _ = upload.Close() }()
	response, err := newClient().Post(url, "application/x-stream", body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for _, piece := range []string{"one", "two"} {
		if _, err := io.WriteString(upload, piece); err != nil {
			t.Fatal(err)
		}
		wantNext(t, response.Body, piece)
	}

	// Sizes around the proxy's buffer, and one beyond what sockets hold.
	for _, size := range []int{1, 2<<10 + 1, 32 << 10, 32<<10 + 1, 8 << 20} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		if reply := readReply(newClient().Post(url, "application/x-stream", bytes.NewReader(content))); reply.body != string(content) {
			t.Errorf("sent %d bytes; got status %d, %d other bytes, %v", size, reply.status, len(reply.body), reply.err)
		}
	}
}

func TestTheChatExampleJoinsWebSockets(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.fission("fn", "create", "--name", "chat", "--env", "node", "--code", "../../examples/node/chat.js",
		"--url", "/chat", "--requestsperpod", "1000", "--concurrency", "1")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var everyone []*websocket.Conn
	for _, greeting := range []string{"hello", "héllo again"} {
		socket, _, err := websocket.Dial(ctx, p.Router+"/chat", nil)
		if err == nil {
			defer func() { _ = socket.CloseNow() }()
			err = socket.Write(ctx, websocket.MessageText, []byte(greeting))
		}
		if err != nil {
			t.Fatal(err)
		}
		everyone = append(everyone, socket)
		for i, listener := range everyone {
			if _, heard, err := listener.Read(ctx); string(heard) != greeting {
				t.Fatalf("socket %d heard %q, %v", i, heard, err)
			}
		}
	}

	// Sockets have no natural end, so they must not hold up a stop.
	if err := p.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := everyone[0].Read(ctx); err == nil || ctx.Err() != nil {
		t.Errorf("the socket outlived the bundle: %v", err)
	}
}
