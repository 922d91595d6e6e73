package bundle

import (
	"context"
	"net/http"
	"net/url"

	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/ingress"
	"example.com/fission-bundle/internal/remote"
	"example.com/fission-bundle/internal/roles/router"
	"example.com/fission-bundle/internal/wire"
)

func (b *bundle) wireRouterListener(context.Context) error {
	if b.runs(Router) {
		b.routerListener = b.urls.internal
		return nil
	}
	listener, err := b.clientOf("--router-url", b.RouterURL)
	var address *url.URL
	if listener != nil {
		b.routerListener = listener.URL()
		address, err = url.Parse(listener.URL())
	}
	b.invoke = remote.RouterAt(address, b.roleToken, b.Log)
	return err
}

func (b *bundle) wireRouter(context.Context) error {
	if !b.runs(Router) {
		return nil
	}
	config := router.Config{
		Mirror: b.mirror, Dial: b.dialPoolManager, QueueDepth: b.QueueDepth, TrustedProxies: b.TrustedProxies, Log: b.Log,
		Calls: b.calls, Topics: b.topics, Key: b.roleToken, Tracer: b.tracer,
	}
	if b.cluster != nil && b.Kubernetes.RouterService != "" {
		config.Ingresses = ingress.New(ingress.Config{Cluster: b.cluster, Client: b.client, Service: b.Kubernetes.RouterService, Log: b.Log})
	}
	r := router.New(config)
	b.metrics.MustRegister(r.Metrics())
	b.addInstant("router", r.Run)
	b.routerReady = r.Ready()
	b.invoke = http.HandlerFunc(r.ServeInternal)

	// The internal listener goes down last, for its probes. Its calls must end before the router does.
	// Functions' own calls end last, since the others may be waiting for them.
	calls, peers := &gate{next: b.invoke, log: b.Log}, &gate{next: http.HandlerFunc(r.ServeFunctions), log: b.Log}
	b.addInstant("internal calls", func(ctx context.Context) error {
		<-ctx.Done()
		calls.drain(b.patience)
		peers.drain(b.patience)
		return nil
	})
	b.internal.Handle(wire.InvokePath+"/*", calls)
	b.internal.Handle(wire.FunctionPath+"/*", calls)
	b.open.Handle(functionapi.Path+"/*", peers)

	// It drains beside the apiserver's listener, not after it: they share one time limit.
	var err error
	b.urls.router, err = b.listen("router", b.RouterAddr, http.HandlerFunc(r.ServePublic), b.stopping)
	return err
}
