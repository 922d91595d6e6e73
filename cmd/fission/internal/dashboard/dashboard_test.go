package dashboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestTheLinkIsOneArgument(t *testing.T) {
	const link = "http://127.0.0.1:1/dashboard/#ticket=a; b"
	testkit.Same(t, "last", commandLine("firefox --new-tab", link), []string{"firefox", "--new-tab", link})
	testkit.Same(t, "in its place", commandLine("chromium --app=%s --incognito", link), []string{"chromium", "--app=" + link, "--incognito"})
}

func TestTheForwardAddsNothingAndOutlastsAFailure(t *testing.T) {
	apiserver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %q", r.Host, r.Header.Get("Authorization"))
	}))
	defer apiserver.Close()
	var down atomic.Bool
	dial := func(context.Context) (net.Conn, error) {
		if down.Load() {
			return nil, errors.New("no pod is ready")
		}
		return net.Dial("tcp", apiserver.Listener.Addr().String())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var warnings atomic.Int32
	ended := make(chan error, 1)
	go func() { ended <- forward(ctx, listener, dial, func(error) { warnings.Add(1) }) }()

	address := listener.Addr().String()
	down.Store(true)
	for range 3 {
		if _, err := http.Get("http://" + address); err == nil {
			t.Fatal("a request got through to nothing")
		}
	}
	down.Store(false)
	response, err := http.Get("http://" + address)
	testkit.Must(t, err)
	defer response.Body.Close()
	seen, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	testkit.Same(t, "host and credential", string(seen), address+` ""`)

	stop() // The connection is still open.
	testkit.Must(t, <-ended)
	testkit.Same(t, "warnings", warnings.Load(), 1)
}
