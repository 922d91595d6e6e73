package broker

import (
	"context"
	"io"
	"net"
	"net/http"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
)

// TunnelPath is where the storage role's internal listener leads to its broker. So the broker needs
// no port, and no credential but the roles'.
const TunnelPath = "/storage/v1/broker"

const tunnelProtocol = "nats"

// InStorage is the address of the broker of a storage role in another process.
func InStorage(listener *rest.Client) Address {
	return Through("the message broker of the storage role at "+listener.URL(), func(ctx context.Context) (net.Conn, error) {
		return listener.Upgrade(ctx, TunnelPath, tunnelProtocol)
	})
}

// Tunnel is the handler at TunnelPath.
func Tunnel(dial func(context.Context) (net.Conn, error)) httpapi.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		server, err := dial(r.Context())
		if err != nil {
			return httpapi.Unavailablef("%v", err)
		}
		defer server.Close()
		caller, err := httpapi.Upgrade(w, r, tunnelProtocol)
		if err != nil {
			return err
		}
		defer caller.Close()
		go func() {
			_, _ = io.Copy(server, caller) // Either end's leaving is the end.
			server.Close()
		}()
		_, _ = io.Copy(caller, server)
		return nil
	}
}
