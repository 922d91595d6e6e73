package httpapi

import (
	"net"
	"net/http"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// Upgrade takes over the connection of a request that asks for a protocol.
func Upgrade(w http.ResponseWriter, r *http.Request, protocol string) (net.Conn, error) {
	if asked := r.Header.Get("Upgrade"); asked != protocol {
		return nil, store.BadRequestf("%s speaks %s, not %q", r.URL.EscapedPath(), protocol, asked)
	}
	w.Header().Set("Connection", "Upgrade")
	w.Header().Set("Upgrade", protocol)
	w.WriteHeader(http.StatusSwitchingProtocols)
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	return wire.Upgraded{Conn: conn, In: buffered}, nil
}
