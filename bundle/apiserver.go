package bundle

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/roles/apiserver"
	"example.com/fission-bundle/internal/roles/router"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

func (b *bundle) wireAPIServer(context.Context) error {
	if !b.runs(APIServer) {
		return nil
	}
	certificate, err := b.followCertificate(APIServer, b.Access.APIServerCertFile, b.Access.APIServerKeyFile)
	if err != nil {
		return err
	}
	routerURL, dataDir, accepted := b.urls.router, b.DataDir, []*tokens.Ring{b.adminToken, b.roleToken}
	if b.cluster != nil { // Roles read resources from the cluster, and their token is on every node.
		dataDir, accepted = "", accepted[:1]
	}
	if b.cluster != nil && b.Kubernetes.Kubeconfig == "" { // A pod's address is of no use to callers.
		routerURL = ""
	}
	mountLogin := func(api chi.Router, _ *slog.Logger) { api.Method(http.MethodPost, wire.LoginRelayPath, b.logIn) }
	handler := apiserver.New(apiserver.Config{
		Client: b.client, DataDir: dataDir, Tokens: accepted,
		PoolManager: b.poolManager, Archives: b.archives, Logs: b.logs, Invoke: router.Unprivileged(b.invoke), RouterURL: routerURL,
		Mounts: []func(chi.Router, *slog.Logger){b.topics.Mount, b.calls.Mount, b.mountBackup, mountLogin}, CheckBroker: b.broker.Check,
		Stopping: b.stopping, Metrics: b.metrics, Log: b.Log,
	})
	b.urls.apiserver, err = b.listen(listener{name: "apiserver", address: b.APIServerAddr, handler: handler, certificate: certificate})
	return err
}
