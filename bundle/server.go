package bundle

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"example.com/fission-bundle/internal/intake"
)

// serve lets the requests in flight finish when it closes, for as long as the bundle's patience lasts.
func (b *bundle) serve(ctx context.Context, l listener, socket *net.TCPListener) error {
	limits, err := b.Limits.forListener(l.name)
	if err != nil {
		return err
	}
	limits.Patience, limits.Log, limits.TLS = b.patience, b.Log.With("listener", l.name), l.certificate.config()
	// Shutdown does not know of upgraded connections. They end with this context.
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler:     b.turningAway(l.handler),
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(b.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- intake.Serve(server, socket, limits) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	case <-l.early:
	}
	if server.Shutdown(b.patience) != nil {
		b.Log.Warn("cutting off requests that did not finish within --shutdown-timeout", "listener", l.name)
		return server.Close()
	}
	return nil
}

// turningAway asks callers not to reuse their connections once the bundle is leaving. They then move
// on between two requests; closing an idle connection from this end could cross one.
func (b *bundle) turningAway(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if closed(b.leaving) {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
}
