// Package server finds the apiserver that the user means, and explains failures to reach it.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/store/rest"
)

// Choice is what the command line says about the server.
type Choice struct {
	URL         string
	KubeContext string
	// CAFile has the authorities of a server that is chosen by its URL.
	CAFile string
	// Patience is how long the data directory's bundle may take to start.
	Patience time.Duration
}

// Server is an apiserver that has been chosen, and not yet contacted.
type Server struct {
	// Resources reads and writes resources.
	Resources *client.Client
	// Platform asks about what is running, and calls functions.
	Platform *rest.Client
	// Location says where the server is, and Origin which flag, variable or file named it.
	Location, Origin string
	// ByURL is set if that was its URL.
	ByURL bool
	// ContextNamespace is the namespace of the kube context, if one led to the server.
	ContextNamespace string
	// Surprise is set if the user may well mean another server, and has to be told.
	Surprise string
	// Dial is set if the server has no address that other programs could use. Its connections carry no credential.
	Dial func(context.Context) (net.Conn, error)

	ifUnreachable string
	ifRefused     string
}

// Find chooses the server: by its URL, else by a named kube context, else the data directory's
// bundle if it is running, else by the current kube context.
func Find(ctx context.Context, choice Choice, getenv func(string) string) (*Server, error) {
	dir := DataDir(getenv)
	switch {
	case choice.URL != "":
		return at(choice.URL, "--server", getenv("FISSION_TOKEN"), choice.CAFile, dir)
	case getenv("FISSION_URL") != "":
		return at(getenv("FISSION_URL"), "FISSION_URL", getenv("FISSION_TOKEN"), choice.CAFile, dir)
	case choice.KubeContext != "":
		return inNamedContext(ctx, choice.KubeContext, "--kube-context", getenv)
	case getenv("FISSION_KUBE_CONTEXT") != "":
		return inNamedContext(ctx, getenv("FISSION_KUBE_CONTEXT"), "FISSION_KUBE_CONTEXT", getenv)
	}
	return localOrCurrent(ctx, dir, time.Now().Add(choice.Patience), getenv)
}

// Explain adds the remedy to an error that came of not getting through to the server.
func (s *Server) Explain(err error) error {
	network, ok := errors.AsType[*net.OpError](err)
	switch {
	case ok && network.Op == "dial" && s.ifUnreachable != "":
		return fmt.Errorf("%w\n%s", err, s.ifUnreachable)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refused the request: %s", s.Platform.URL(), s.ifRefused)
	}
	return ExplainCertificate(err)
}

func at(address, origin, token, caFile string, dir datadir.Dir) (*Server, error) {
	const remedy = `set FISSION_TOKEN to the "token" in connection.json, in that server's data directory, ` +
		"or on Kubernetes to admin-token in the Secret fission-credentials"
	ifRefused := "FISSION_TOKEN is not its token; " + remedy
	local, err := announced(dir)
	isLocal := err == nil && sameServer(address, local.APIServer)
	if token = strings.TrimSpace(token); token == "" {
		ifRefused = "it needs a token; " + remedy
		if isLocal { // The local token goes to no server but the one that issued it.
			token = local.Token
		}
	}
	server, err := open(address, token, &Server{
		Origin:        origin,
		ByURL:         true,
		ifUnreachable: fmt.Sprintf("Check that fission-bundle is running there, and that %s is its apiserver's address.", origin),
		ifRefused:     ifRefused,
	})
	switch {
	case err != nil:
		return nil, err
	case caFile != "":
		if err := server.Platform.Trust(caFile); err != nil {
			return nil, fmt.Errorf("--ca-file or FISSION_CA_FILE: %w", err)
		}
	case isLocal:
		server.Platform.SecureWith(pinnedTo(dir))
	}
	return server, nil
}

func open(address, token string, server *Server) (*Server, error) {
	platform, err := rest.New(address, token)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server.Origin, err)
	}
	server.Platform, server.Resources = platform, client.Over(platform)
	server.Location = cmp.Or(server.Location, platform.URL())
	return server, nil
}

func sameServer(a, b string) bool {
	plain := func(address string) string {
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		return strings.Replace(strings.TrimRight(address, "/"), "://localhost:", "://127.0.0.1:", 1)
	}
	return plain(a) == plain(b)
}
