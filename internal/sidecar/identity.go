package sidecar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"example.com/fission-bundle/internal/runner"
)

// ServeIdentity is the handler of IdentityPath.
func (s Settings) ServeIdentity(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, s.TokenDigest) }

// ConfirmIdentity returns nil if an endpoint's pod still has its address. A pod never gets an address back
// that it has lost, so that also holds for any connection that was made before this call.
func ConfirmIdentity(ctx context.Context, endpoint runner.Endpoint) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+endpoint.Fetcher+IdentityPath, nil)
	if err != nil {
		return err
	}
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("its fetcher does not answer, so its address may have passed to another pod: %w", err)
	}
	defer reply.Body.Close()
	identity, err := io.ReadAll(io.LimitReader(reply.Body, int64(len(endpoint.Identity))+1))
	if err == nil && string(identity) != endpoint.Identity {
		err = errors.New("its address has passed to another pod")
	}
	return err
}
