package intake

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// timeout is the ClientTimeout of the tests that wait for it.
const timeout = time.Second

type site struct {
	t       *testing.T
	address string
	// trust is nil without TLS.
	trust *tls.Config
}

// serve runs a test against a handler, with TLS and without.
func serve(t *testing.T, config Config, handler http.HandlerFunc, test func(site)) {
	t.Parallel()
	for name, secured := range map[string]bool{"plain": false, "TLS": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			testkit.Must(t, err)
			s, config := site{t: t, address: listener.Addr().String()}, config
			config.Patience, config.Log = t.Context(), slog.New(slog.DiscardHandler)
			if secured {
				certified := httptest.NewTLSServer(nil)
				certified.Close()
				config.TLS, s.trust = certified.TLS, certified.Client().Transport.(*http.Transport).TLSClientConfig
			}
			server := &http.Server{Handler: handler}
			go func() { _ = Serve(server, listener, config) }()
			t.Cleanup(func() { _ = server.Close() })
			test(s)
		})
	}
}

type caller struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func (s site) call(text string) caller {
	conn, err := net.Dial("tcp", s.address)
	if err == nil && s.trust != nil {
		conn = tls.Client(conn, &tls.Config{RootCAs: s.trust.RootCAs, ServerName: "127.0.0.1"})
	}
	testkit.Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	testkit.Must(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	c := caller{conn, s.t, bufio.NewReader(conn)}
	c.send(text)
	return c
}

func (c caller) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	testkit.Must(c.t, err)
}

// drip sends a text ten times a second, until the connection ends.
func (c caller) drip(text string) caller {
	go func() {
		for range time.Tick(timeout / 10) {
			if _, err := io.WriteString(c, text); err != nil {
				return
			}
		}
	}()
	return c
}

func (c caller) reply() (status int, body string) {
	c.t.Helper()
	reply, err := http.ReadResponse(c.in, nil)
	testkit.Must(c.t, err)
	text, err := io.ReadAll(reply.Body)
	testkit.Must(c.t, err)
	return reply.StatusCode, string(text)
}

func (c caller) want(status int, text string) {
	c.t.Helper()
	if got, body := c.reply(); got != status || !strings.Contains(body, text) {
		c.t.Errorf("got %d %q; want %d with %q", got, body, status, text)
	}
}

func (c caller) wantEnd() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.in); len(rest) > 0 || err != nil {
		c.t.Errorf("got %q, %v; want the end", rest, err)
	}
}

const (
	get     = "GET / HTTP/1.1\r\nHost: a\r\n"
	post    = "POST / HTTP/1.1\r\nHost: a\r\n"
	chunked = "Transfer-Encoding: chunked\r\n\r\n"
)

func count(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPut:
	case http.MethodDelete:
		http.Error(w, "the handler's own", http.StatusRequestHeaderFieldsTooLarge)
	default:
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n, err)
	}
}

func TestSizesAreRefusedOnlyPastTheirLimits(t *testing.T) {
	serve(t, Config{ClientTimeout: time.Minute, MaxConnections: 99, MaxBody: 1 << 10}, count, func(s site) {
		header := func(size int) string { return get + "Cookie: " + strings.Repeat("c", size) + "\r\n\r\n" }
		kept := s.call(header(maxHead - 100))
		kept.want(200, "0 <nil>")
		kept.send(header(32 << 20)) // More than the kernel holds, and all sent before any is read.
		kept.want(431, "128 KiB, a fixed limit")

		s.call("DELETE / HTTP/1.1\r\nHost: a\r\n\r\n").want(431, "the handler's own")

		full := strings.Repeat("b", 1<<10)
		s.call(post+"Content-Length: 1024\r\n\r\n"+full).want(200, "1024 <nil>")
		s.call(post+chunked+"400\r\n"+full+"\r\n0\r\n\r\n").want(200, "1024 <nil>")
		for _, rest := range []string{"Content-Length: 1025\r\nExpect: 100-continue\r\n\r\n", chunked + "401\r\nb" + full + "\r\n"} {
			refused := s.call(post + rest)
			refused.want(413, "1Ki, the limit of --max-request-size")
			refused.wantEnd()
		}
	})
}

func TestSlowCallersAreToldTheLimit(t *testing.T) {
	serve(t, Config{ClientTimeout: timeout, MaxConnections: 99}, count, func(s site) {
		const long = "Content-Length: 100000\r\n\r\n"
		silent, continued := s.call(""), s.call(post+"Expect: 100-continue\r\n"+long)
		continued.want(100, "")
		slow := map[caller]string{
			s.call("GET / HT"):                                           "headers",
			s.call(get).drip("A: b\r\n"):                                 "headers",
			s.call(post + long):                                          "body",
			s.call(post + long).drip("b"):                                "body",
			s.call(post + chunked).drip("1\r\nb\r\n"):                    "body",
			s.call(post + chunked + "1;" + strings.Repeat("x", 4093)):    "body",
			s.call("PUT / HTTP/1.1\r\nHost: a\r\n" + long):               "body", // Only net/http reads these two.
			s.call("OPTIONS * HTTP/1.1\r\nHost: a\r\n" + long).drip("b"): "body",
			continued: "body",
		}
		again := s.call(get + "\r\n")
		again.want(200, "")
		again.send(get)
		slow[again] = "headers"
		for c, part := range slow {
			if status, body := c.reply(); status != 408 || !strings.HasPrefix(body, "the "+part) || !strings.Contains(body, "1s, the limit of --client-timeout") {
				s.t.Errorf("slow %s got %d %q", part, status, body)
			}
			c.wantEnd()
		}
		silent.wantEnd()
	})
}

func TestStreamsAndSlowHandlersOutlastTheTimeout(t *testing.T) {
	serve(t, Config{ClientTimeout: timeout, MaxConnections: 99}, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		switch r.Header.Get("Act") {
		case "allow":
			AllowPauses(r.Context())
		case "duplex":
			_, _ = control.EnableFullDuplex(), control.Flush()
		case "hijack":
			conn, buffered, _ := control.Hijack()
			defer conn.Close()
			_, _ = io.CopyN(conn, buffered, 1)
			return
		case "slow":
			_, _ = io.CopyN(io.Discard, r.Body, 1)
			time.Sleep(2 * timeout)
		}
		count(w, r)
	}, func(s site) {
		allowed, duplex := s.call(post+"Act: allow\r\n"+chunked), s.call(post+"Act: duplex\r\n"+chunked)
		hijacked := s.call(get + "Act: hijack\r\n\r\n")
		steady := s.call(post + "Content-Length: 6000\r\n\r\n").drip(strings.Repeat("b", 300))
		waitsWithout := s.call(get + "Act: slow\r\n\r\n")
		waitsWith := s.call(post + "Act: slow\r\nContent-Length: 20001\r\n\r\n" + strings.Repeat("b", 20001))

		waitsWithout.want(200, "0 <nil>")
		waitsWith.want(200, "20000 <nil>")
		steady.want(200, "6000 <nil>")
		for _, c := range []caller{allowed, duplex} {
			c.send("1\r\nb\r\n0\r\n\r\n")
			c.want(200, "1 <nil>")
		}
		hijacked.send("x")
		echo, err := io.ReadAll(hijacked.in)
		testkit.Same(s.t, "the echo", fmt.Sprint(string(echo), err), "x<nil>")

		allowed.send(post + chunked) // The leave was for one request.
		allowed.want(408, "the body")
	})
}

func TestOnlyACallerThatStopsReadingIsCutOff(t *testing.T) {
	const size = 64 << 20
	serve(t, Config{ClientTimeout: timeout, MaxConnections: 1}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Length", fmt.Sprint(size))
			_, _ = w.Write(make([]byte, size))
		}
	}, func(s site) {
		c := s.call(get + "\r\n")
		reply, err := http.ReadResponse(c.in, nil)
		testkit.Must(s.t, err)
		for range 16 { // One write, for longer than the timeout.
			time.Sleep(timeout / 10)
			_, err := io.CopyN(io.Discard, reply.Body, size/16)
			testkit.Must(s.t, err)
		}
		c.send(get + "\r\n")
		s.awaitRoom()
		if n, _ := io.Copy(io.Discard, c.in); n >= size {
			s.t.Error("the whole reply was kept for it")
		}
	})
}

func (s site) awaitRoom() {
	testkit.Eventually(s.t, func() error {
		c := s.call(post + "\r\n")
		defer c.Close()
		if status, body := c.reply(); status != http.StatusOK {
			return fmt.Errorf("%d %s", status, body)
		}
		return nil
	})
}

func TestSurplusConnectionsAreRefusedUntilOneEnds(t *testing.T) {
	serve(t, Config{ClientTimeout: time.Minute, MaxConnections: 2, ForFunctions: true}, count, func(s site) {
		first, second := s.call(get+"\r\n"), s.call(get+"\r\n")
		first.want(200, "")
		second.want(200, "")
		s.call(get+"\r\n").want(503, `"reason":"too_many_connections","message":"2 connections are already open, the limit of --max-connections`)
		first.Close()
		s.awaitRoom()
	})
}

func TestAHandlerKnowsOfTLSAndAPlainCallerIsTold(t *testing.T) {
	serve(t, Config{ClientTimeout: time.Minute, MaxConnections: 9}, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.TLS != nil && r.TLS.HandshakeComplete)
	}, func(s site) {
		s.call(get+"\r\n").want(200, fmt.Sprint(s.trust != nil))
		if s.trust != nil {
			s.trust = nil
			s.call(get+"\r\n").want(400, "https://")
		}
	})
}
