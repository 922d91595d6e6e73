package socket

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func dial(t *testing.T, to net.Listener) *net.TCPConn {
	conn, err := net.Dial("tcp", to.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.(*net.TCPConn)
}

func pair(t *testing.T) (ours *Conn, theirs *net.TCPConn) {
	listener := listen(t)
	ours = New(dial(t, listener))
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { accepted.Close() })
	return ours, accepted.(*net.TCPConn)
}

func TestMoreThanTheSocketHoldsArrivesWhole(t *testing.T) {
	ours, theirs := pair(t)
	want := bytes.Repeat([]byte("0123456789abcde"), 2<<20)
	sent := ours.Ask(want)
	if sent == 0 || sent == len(want) {
		t.Fatalf("Ask sent %d of %d bytes to a peer that reads none", sent, len(want))
	}
	go func() {
		_, _ = io.Copy(theirs, theirs)
		_ = theirs.Close()
	}()
	go func() {
		_, _ = ours.Write(want[sent:])
		_ = ours.CloseWrite()
	}()
	if got, err := io.ReadAll(ours); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d of %d bytes came back: %v", len(got), len(want), err)
	}
}

func TestAskMissesNoAnswer(t *testing.T) {
	ours, theirs := pair(t)
	go func() { _, _ = io.Copy(theirs, theirs) }()
	for range 1000 {
		if sent := ours.Ask([]byte("?")); sent != 1 || ours.Peek() != nil {
			t.Fatalf("Ask sent %d bytes, and returned to %v", sent, ours.Peek())
		}
		if _, err := ours.Read(make([]byte, 8)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyTheLastDeadlineCounts(t *testing.T) {
	const soon = 30 * time.Millisecond
	for name, test := range map[string]struct {
		earlier, last time.Duration
	}{
		"put off":        {time.Millisecond, soon},
		"put off, later": {-time.Second, soon},
		"brought nearer": {time.Hour, soon},
	} {
		ours, _ := pair(t)
		_ = ours.SetReadDeadline(time.Now().Add(test.earlier))
		deadline := time.Now().Add(test.last)
		_ = ours.SetReadDeadline(deadline)
		if _, err := ours.Read(make([]byte, 8)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().Before(deadline) {
			t.Errorf("%s: %v, %v before the deadline", name, err, time.Until(deadline))
		}
	}
	ours, theirs := pair(t)
	_ = ours.SetDeadline(time.Now().Add(-time.Second))
	_ = ours.SetDeadline(time.Time{})
	time.AfterFunc(soon, func() { _ = theirs.Close() })
	if _, err := ours.Read(make([]byte, 8)); !errors.Is(err, io.EOF) {
		t.Errorf("lifted: %v", err)
	}
}

func TestErrorsAreThoseOfPackageNet(t *testing.T) {
	ours, theirs := pair(t)
	_ = theirs.SetLinger(0)
	_ = theirs.Close()
	_, err := ours.Read(make([]byte, 8))
	if failure, _ := errors.AsType[*net.OpError](err); !errors.Is(err, syscall.ECONNRESET) || failure == nil || failure.Op != "read" {
		t.Errorf("reading after a reset: %v", err)
	}
	if _, err := ours.Write([]byte("?")); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("writing after a reset: %v", err)
	}
	ours.Close()
	if _, err := ours.Read(make([]byte, 8)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("reading after a close: %v", err)
	}
}

type servedListener struct{ net.Listener }

func (l servedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return NewServed(conn.(Duplex)), nil
}

func TestAHandlersContextEndsWhenItsCallerLeavesAndNoSooner(t *testing.T) {
	const quick, slow, endless = "GET /quick HTTP/1.1\r\nHost: a\r\n\r\n", "GET /slow HTTP/1.1\r\nHost: a\r\n\r\n", "GET /endless HTTP/1.1\r\nHost: a\r\n\r\n"
	ended := make(chan struct{})
	server := &http.Server{
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context { return conn.(*Served).Context(ctx) },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch r.URL.Path {
			case "/slow":
				select {
				case <-r.Context().Done():
					w.WriteHeader(http.StatusGone)
				case <-time.After(2 * watchDelay):
				}
			case "/endless":
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
				ended <- struct{}{}
			}
		}),
	}
	listener := listen(t)
	go func() { _ = server.Serve(servedListener{listener}) }()
	for _, writes := range [][]string{
		{endless},
		{quick, quick, endless},
		{slow, quick, slow, endless},
		{slow + slow + endless},
		{quick + endless},
		{"POST /endless HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx"},
	} {
		caller := dial(t, listener)
		replies := bufio.NewReader(caller)
		for _, requests := range writes {
			_, _ = io.WriteString(caller, requests)
			for range bytes.Count([]byte(requests), []byte("Host")) {
				reply, err := http.ReadResponse(replies, nil) //nolint:bodyclose // The last is endless, and the others are empty.
				if err != nil || reply.StatusCode != http.StatusOK {
					t.Fatalf("%q: got %v, %v", writes, reply, err)
				}
			}
		}
		_ = caller.Close()
		<-ended
	}
}

func TestOneByteCanBeReadFromAServedConnection(t *testing.T) {
	conn, theirs := pair(t)
	_, _ = io.WriteString(theirs, "ab")
	ours, got := NewServed(conn.Duplex), make([]byte, 2)
	_, first := io.ReadFull(ours, got[:1])
	_, second := io.ReadFull(ours, got[1:])
	if err := errors.Join(first, second); err != nil || string(got) != "ab" {
		t.Errorf("read %q: %v", got, err)
	}
}

func TestACallerThatHasJustLeftIsNoticedOnRequest(t *testing.T) {
	conn, theirs := pair(t)
	ours := NewServed(conn.Duplex)
	ctx := ours.Context(t.Context())
	ours.pending.Store(true) // So that no watch begins.
	_, _ = ours.Read(make([]byte, 1))
	if err := CheckCaller(ctx); err != nil {
		t.Fatalf("while the caller waits: %v", err)
	}
	_ = theirs.Close()
	testkit.Eventually(t, func() error {
		if CheckCaller(ctx) == nil {
			return errors.New("the caller passes for present")
		}
		return nil
	})
}
