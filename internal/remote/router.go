package remote

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/tokens"
)

// RouterAt returns a handler that relays calls to the internal listener of a router in another
// process, or for nil, one that says how to find it.
func RouterAt(listener *url.URL, token *tokens.Ring, log *slog.Logger) http.Handler {
	unavailable := func(format string, args ...any) http.Handler {
		return httpapi.Handle(log, func(http.ResponseWriter, *http.Request) error { return httpapi.Unavailablef(format, args...) })
	}
	if listener == nil {
		return unavailable("the apiserver knows of no router; start it with --router, or with --router-url")
	}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(listener)
			r.Out.Host, r.Out.URL.RawQuery = r.In.Host, r.In.URL.RawQuery
			r.Out.Header.Set("Authorization", "Bearer "+token.Current())
		},
		Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true, DialContext: dialPatiently},
		ErrorLog:  slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			unavailable("cannot reach the router at %s: %v", listener, err).ServeHTTP(w, r)
		},
	}
}

// dialPatiently allows for a Service, which can refuse connections for a moment after its pods are ready.
func dialPatiently(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	for deadline := time.Now().Add(dialTimeout); ; time.Sleep(100 * time.Millisecond) {
		conn, err := dialer.DialContext(ctx, network, address)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Now().After(deadline) {
			return conn, err
		}
	}
}
