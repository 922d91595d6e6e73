// Package server finds the apiserver that the user means, and explains failures to reach it.
package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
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
	// Patience is how long the data directory's bundle may take to start.
	Patience time.Duration
}

// Server is an apiserver that has been chosen, and perhaps not yet contacted.
type Server struct {
	// Resources reads and writes resources.
	Resources *client.Client
	// Platform asks about what is running, and calls functions.
	Platform *rest.Client
	// Origin is the flag, variable or file that named this server.
	Origin string

	ifUnreachable string
	ifRefused     string
}

// Find chooses the server: by its URL, else by a kube context, else by the data directory.
func Find(choice Choice, getenv func(string) string) (*Server, error) {
	dir := cmp.Or(datadir.Dir(getenv("FISSION_DATA_DIR")), datadir.Default(getenv))
	switch {
	case choice.URL != "":
		return at(choice.URL, "--server", getenv("FISSION_TOKEN"), dir)
	case getenv("FISSION_URL") != "":
		return at(getenv("FISSION_URL"), "FISSION_URL", getenv("FISSION_TOKEN"), dir)
	case choice.KubeContext != "":
		return nil, errors.New("--kube-context: Kubernetes is not supported by this version; " +
			"start fission-bundle on this machine, or name a server with --server")
	}
	for deadline := time.Now().Add(choice.Patience); time.Now().Before(deadline) && !listening(dir); {
		time.Sleep(10 * time.Millisecond)
	}
	return servingFrom(dir)
}

// listening reports whether a bundle has announced itself, and is still there.
func listening(dir datadir.Dir) bool {
	local, err := announced(dir)
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("tcp", strings.TrimPrefix(local.APIServer, "http://"), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// Explain adds the remedy to an error that came of not getting through to the server.
func (s *Server) Explain(err error) error {
	_, download := errors.AsType[*url.Error](err) // The REST client never returns one.
	network, ok := errors.AsType[*net.OpError](err)
	switch {
	case ok && network.Op == "dial" && !download:
		return fmt.Errorf("%w\n%s", err, s.ifUnreachable)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refused the request: %s", s.Platform.URL(), s.ifRefused)
	}
	return err
}

func at(address, origin, token string, dir datadir.Dir) (*Server, error) {
	const remedy = `set FISSION_TOKEN to the "token" in connection.json, in that server's data directory`
	ifRefused := "FISSION_TOKEN is not its token; " + remedy
	if token = strings.TrimSpace(token); token == "" {
		ifRefused = "it needs a token; " + remedy
		// The local token goes to no server but the one that issued it.
		if local, err := announced(dir); err == nil && sameServer(address, local.APIServer) {
			token = local.Token
		}
	}
	return open(address, token, &Server{
		Origin:        origin,
		ifUnreachable: fmt.Sprintf("Check that fission-bundle is running there, and that %s is its apiserver's address.", origin),
		ifRefused:     ifRefused,
	})
}

func servingFrom(dir datadir.Dir) (*Server, error) {
	local, err := announced(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no server found: no fission-bundle is serving from the data directory %q\n%s", dir,
			"Start fission-bundle; or set FISSION_DATA_DIR to the data directory of one that is running; "+
				"or name a server with --server and FISSION_TOKEN.")
	}
	if err != nil {
		return nil, err
	}
	file := "connection.json in " + string(dir)
	return open(local.APIServer, local.Token, &Server{
		Origin:        file,
		ifUnreachable: fmt.Sprintf("The fission-bundle that wrote %s is no longer running. Start it again.", file),
		ifRefused: fmt.Sprintf("the token of %s is not its own, so that file is stale; "+
			"start its fission-bundle again, or set FISSION_DATA_DIR to the running one's data directory", file),
	})
}

func announced(dir datadir.Dir) (datadir.Connection, error) {
	if dir == "" { // It would mean the working directory, whose files anyone may have written.
		return datadir.Connection{}, fs.ErrNotExist
	}
	return dir.Connection()
}

func open(address, token string, server *Server) (*Server, error) {
	platform, err := rest.New(address, token)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server.Origin, err)
	}
	server.Platform, server.Resources = platform, client.Over(platform)
	return server, nil
}

func sameServer(a, b string) bool {
	plain := func(address string) string {
		address = strings.TrimPrefix(strings.TrimRight(address, "/"), "http://")
		if port, ok := strings.CutPrefix(address, "localhost:"); ok {
			return "127.0.0.1:" + port
		}
		return address
	}
	return plain(a) == plain(b)
}
