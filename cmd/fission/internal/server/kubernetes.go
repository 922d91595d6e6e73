package server

import (
	"context"
	"fmt"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/cluster"
)

func inNamedContext(ctx context.Context, name, origin string, getenv func(string) string) (*Server, error) {
	named, err := cluster.Load(name, getenv)
	if err != nil {
		return nil, err
	}
	return inContext(ctx, named, origin, getenv)
}

func inContext(ctx context.Context, kubeContext *cluster.Context, origin string, getenv func(string) string) (*Server, error) {
	installation, err := kubeContext.Find(ctx, getenv("FISSION_NAMESPACE"))
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(getenv("FISSION_TOKEN"))
	ifRefused := "FISSION_TOKEN is not its token; unset it, to use the one in " + installation.Secret()
	if token == "" {
		if token, err = installation.Token(ctx); err != nil {
			return nil, err
		}
		ifRefused = installation.Secret() + " has changed, and the apiserver has yet to see that; a cluster takes a minute or two"
	}
	// Only messages show this address, which is the apiserver's inside the cluster.
	server, err := open("http://apiserver."+installation.Namespace, token, &Server{
		Location:         fmt.Sprintf("the apiserver in namespace %s of %s", installation.Namespace, kubeContext.Server),
		Origin:           fmt.Sprintf("%s %q", origin, kubeContext.Name),
		ContextNamespace: kubeContext.Namespace,
		Dial:             installation.Dial,
		ifRefused:        ifRefused,
	})
	if err == nil {
		server.Platform.DialWith(installation.Dial)
	}
	return server, err
}
