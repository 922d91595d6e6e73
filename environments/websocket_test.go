package environments_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"example.com/fission-bundle/internal/testkit"
)

func TestWebSocket(t *testing.T) {
	t.Parallel()
	in := serve(t, node, fixture(t, "websocket.js"))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	dial := func() *websocket.Conn {
		conn, _, err := websocket.Dial(ctx, "ws://runtime/", &websocket.DialOptions{HTTPClient: in.client})
		testkit.Must(t, err)
		conn.SetReadLimit(-1)
		t.Cleanup(func() { _ = conn.CloseNow() })
		return conn
	}
	expect := func(conn *websocket.Conn, wantKind websocket.MessageType, want string) {
		t.Helper()
		if kind, got, err := conn.Read(ctx); err != nil || kind != wantKind || string(got) != want {
			t.Fatalf("read %v %.50q (%v), want %v %.50q", kind, got, err, wantKind, want)
		}
	}

	first, second := dial(), dial()
	for _, kind := range []websocket.MessageType{websocket.MessageText, websocket.MessageBinary} {
		for _, size := range []int{0, 125, 126, 65535, 65536, 1 << 20} {
			message := strings.Repeat("abcdefg", size)[:size]
			testkit.Must(t, first.Write(ctx, kind, []byte(message)))
			expect(first, kind, message)
		}
	}
	testkit.Must(t, first.Write(ctx, websocket.MessageText, []byte("everyone")))
	expect(first, websocket.MessageText, "2 here")
	expect(second, websocket.MessageText, "2 here")

	testkit.Must(t, second.Close(4001, "bye"))
	in.awaitOutput(t, "closed: 4001 bye")
	testkit.Must(t, first.Write(ctx, websocket.MessageText, []byte("everyone")))
	expect(first, websocket.MessageText, "1 here")
}

// frame builds a short client frame. Its mask is zero, so the payload stays readable.
func frame(firstByte byte, payload string) string {
	return string([]byte{firstByte, 0x80 | byte(len(payload)), 0, 0, 0, 0}) + payload
}

func TestWebSocketFrames(t *testing.T) {
	t.Parallel()
	in := serve(t, node, fixture(t, "websocket.js"), "BODY_PARSER_LIMIT=10")
	upgrade := []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13"}
	open := func(t *testing.T, frames string) wire {
		w := in.dial(t, head("GET /", append(upgrade, "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")...)+frames)
		if status := w.response(t).StatusCode; status != http.StatusSwitchingProtocols {
			t.Fatalf("status %d", status)
		}
		return w
	}

	t.Run("handshake without a key", func(t *testing.T) {
		expectContains(t, in.dial(t, head("GET /", upgrade...)).rest(t), "400 Bad Request", "Sec-WebSocket-Key")
	})
	t.Run("ping among fragments that split a character", func(t *testing.T) {
		w := open(t, frame(0x01, "a\xc3")+frame(0x89, "hi")+frame(0x00, "")+frame(0x80, "\xa9")+frame(0x81, "b"))
		expectNext(t, w, "\x8a\x02hi"+"\x81\x03aé"+"\x81\x01b")
	})
	closings := []struct {
		name, frames string
		code         int
	}{
		{"close by the client", frame(0x88, "\x03\xe8"), 1000},
		{"close by the function", frame(0x81, "close"), 4000},
		{"exception", frame(0x81, "throw"), 1011},
		{"no mask", "\x81\x01a", 1002},
		{"reserved bit", frame(0xc1, "a"), 1002},
		{"unknown opcode", frame(0x83, ""), 1002},
		{"stray continuation", frame(0x80, "a"), 1002},
		{"message inside another", frame(0x01, "a") + frame(0x81, "b"), 1002},
		{"fragmented ping", frame(0x09, ""), 1002},
		{"reserved close code", frame(0x88, "\x03\xed"), 1002},
		{"text that is not UTF-8", frame(0x81, "\xff"), 1007},
		{"too large in fragments", frame(0x02, "123456") + frame(0x80, "123456"), 1009},
		{"too large by its header", "\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00", 1009},
	}
	for _, test := range closings {
		t.Run(test.name, func(t *testing.T) {
			var got [4]byte
			_, err := io.ReadFull(open(t, test.frames), got[:])
			testkit.Must(t, err)
			if code := int(got[2])<<8 | int(got[3]); got[0] != 0x88 || code != test.code {
				t.Errorf("got frame %#x with code %d, want a close with %d", got[0], code, test.code)
			}
		})
	}
}
