package bundle

import (
	"context"
	"log/slog"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/roles/apiserver"
	"example.com/fission-bundle/internal/tokens"
)

func (b *bundle) wireAPIServer(context.Context) (err error) {
	if b.runs(APIServer) {
		routerURL := b.urls.router
		if b.cluster != nil && b.Kubernetes.Kubeconfig == "" { // A pod's address is of no use to callers.
			routerURL = ""
		}
		accepted := []*tokens.Ring{b.adminToken, b.roleToken}
		if b.cluster != nil { // Roles read resources from the cluster, and their token is on every node.
			accepted = accepted[:1]
		}
		b.urls.apiserver, err = b.listen("apiserver", b.APIServerAddr, apiserver.New(apiserver.Config{
			Client: b.client, Tokens: accepted,
			PoolManager: b.poolManager, Archives: b.archives, Logs: b.logs, Invoke: b.invoke, RouterURL: routerURL,
			Queues: []func(chi.Router, *slog.Logger){b.topics.Mount, b.calls.Mount, b.mountBackup}, CheckBroker: b.broker.Check,
			Stopping: b.stopping, Metrics: b.metrics, Log: b.Log,
		}), nil)
	}
	return err
}
