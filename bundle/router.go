package bundle

import (
	"context"
	"net/http"
	"net/url"

	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/httpapi"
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
	b.logIn = b.invoke
	return err
}

func (b *bundle) wireRouter(context.Context) error {
	if !b.runs(Router) {
		return nil
	}
	certificate, err := b.followCertificate(Router, b.Access.RouterCertFile, b.Access.RouterKeyFile)
	if err != nil {
		return err
	}
	accounts, err := b.followLogin()
	if err != nil {
		return err
	}
	config := router.Config{
		Mirror: b.mirror, Dial: b.dialPoolManager, QueueDepth: b.QueueDepth, TrustedProxies: b.TrustedProxies, Log: b.Log,
		Calls: b.calls, Topics: b.topics, Key: b.roleToken, Login: accounts, Tracer: b.tracer,
	}
	if b.cluster != nil && b.Kubernetes.RouterService != "" {
		config.Ingresses = ingress.New(ingress.Config{Cluster: b.cluster, Client: b.client, Service: b.Kubernetes.RouterService, Log: b.Log})
	}
	r := router.New(config)
	b.metrics.MustRegister(r.Metrics())
	b.addInstant("router", r.Run)
	b.routerReady = r.Ready()
	b.invoke = http.HandlerFunc(r.ServeInternal)
	b.logIn = httpapi.Handle(b.Log, func(w http.ResponseWriter, request *http.Request) error {
		return accounts.Serve(w, request, http.StatusForbidden) // Here, 401 means that the platform's token is wrong.
	})

	// The internal listener goes down last, for its probes. Its calls must end before the router does.
	// Functions' own calls end last, since the others may be waiting for them.
	calls, peers := &gate{next: b.invoke, log: b.Log}, &gate{next: http.HandlerFunc(r.ServeFunctions), log: b.Log}
	b.addInstant("internal calls", func(ctx context.Context) error {
		<-ctx.Done()
		calls.drain(b.patience)
		peers.drain(b.patience)
		return nil
	})
	b.open.Handle(wire.InvokePath+"/*", b.privilegingRoles(calls))
	b.open.Handle(wire.FunctionPath+"/*", b.privilegingRoles(calls))
	b.internal.Method(http.MethodPost, wire.LoginRelayPath, b.logIn)
	b.open.Handle(functionapi.Path+"/*", peers)

	// It drains beside the apiserver's listener, not after it: they share one time limit.
	b.urls.router, err = b.listen(listener{name: "router", address: b.RouterAddr, handler: publicRoutes{r}, certificate: certificate, early: b.stopping})
	return err
}

// publicRoutes is the handler of a router's public listener.
type publicRoutes struct{ *router.Router }

func (p publicRoutes) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.ServePublic(w, r) }

// privilegingRoles takes calls from an administrator too, but only a role's can be a trigger's.
func (b *bundle) privilegingRoles(calls http.Handler) http.Handler {
	others := httpapi.RequireToken(b.Log, b.adminToken)(router.Unprivileged(calls))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.roleToken.Accepts(httpapi.Bearer(r)) {
			calls.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}
