package remote

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"example.com/fission-bundle/internal/store/rest"
)

// BehindService makes a client go straight to its listener, and wait out the moments in which a
// Service refuses connections.
func BehindService(listener *rest.Client) *rest.Client {
	target, _ := url.Parse(listener.URL()) // The client has checked it.
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	listener.DialWith(func(ctx context.Context) (net.Conn, error) { return dialPatiently(ctx, "tcp", address) })
	return listener
}
