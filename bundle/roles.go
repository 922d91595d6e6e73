package bundle

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/election"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/reload"
	"example.com/fission-bundle/internal/remote"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/tracing"
)

// bundle is the roles of one process while they are wired together. Each wire method adds stages,
// and fills in what later ones need of its role: a direct call if the role runs here, else a client.
// Wiring binds ports and takes locks, so that those fail before anything has started.
type bundle struct {
	Config
	dir      datadir.Dir
	stages   []stage
	cleanups []func()
	// leaving is closed when the bundle is told to stop, and stopping when it does. patience ends
	// when the time for that is up.
	leaving, stopping chan struct{}
	patience          context.Context
	endPatience       func()

	// cluster and election are nil without Kubernetes.
	cluster  *kube.Cluster
	election *election.Election

	// adminToken is nil in a process that was given none.
	adminToken, roleToken *tokens.Ring
	// followed are the files that are read again while the bundle runs.
	followed []*reload.Files
	// announcement is nil unless the process owns the data directory.
	announcement *announcement

	client *client.Client
	mirror *mirror.Mirror
	// internal is the part of the internal listener that needs a token.
	internal chi.Router
	// open is the whole of it, for routes that check a credential of their own.
	open     chi.Router
	archives *depot.Client
	broker   *broker.Client
	topics   *topics.Topics
	calls    *async.Queue
	// logs is nil if no storage role is known, and tracer if tracing is off.
	logs    logs.Service
	tracer  *tracing.Tracer
	metrics *prometheus.Registry
	// routerListener is the URL of a router's internal listener, or empty if none is known.
	routerListener string
	// sandbox is nil until something needs it.
	sandbox         *sandbox.Sandbox
	poolManager     remote.PoolManager
	dialPoolManager func(context.Context) (lease.Conn, error)
	// invoke calls functions by name, and logIn answers a login that the apiserver relays.
	invoke, logIn http.Handler
	// routerReady is nil in a process with no router.
	routerReady <-chan struct{}
	// serving is closed once every role of the process is ready.
	serving chan struct{}
	urls    struct{ apiserver, router, internal string }
	// listeners are by the names that their flags have.
	listeners map[string]listener
}

func newBundle(config Config) *bundle {
	b := &bundle{Config: config, dir: datadir.Dir(config.DataDir), tracer: tracing.New(config.TracerProvider), metrics: prometheus.NewRegistry(),
		leaving: make(chan struct{}), stopping: make(chan struct{}), serving: make(chan struct{}), listeners: map[string]listener{}}
	b.patience, b.endPatience = context.WithCancel(context.Background())
	b.atExit(b.endPatience)
	return b
}

func (b *bundle) add(name string, run func(ctx context.Context, started func()) error) {
	b.stages = append(b.stages, stage{name, run})
}

// addInstant adds a stage that the next one need not wait for.
func (b *bundle) addInstant(name string, run func(context.Context) error) {
	b.add(name, func(ctx context.Context, started func()) error {
		started()
		return run(ctx)
	})
}

func (b *bundle) atExit(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bundle) release() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}

func (b *bundle) wireMirror(context.Context) error {
	b.mirror = mirror.New(b.client, b.Log, cmp.Or(b.Kubernetes, &Kubernetes{}).Namespaces...)
	b.addInstant("mirror", b.mirror.Run)
	return nil
}

// clientOf returns a client of the listener that a flag names, or nil if the flag was not given.
func (b *bundle) clientOf(flag, address string) (*rest.Client, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := rest.Bearing(address, b.roleToken)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	b.atExit(listener.Close)
	return listener, nil
}

func (b *bundle) warnOf(what string, err error) {
	if err != nil {
		b.Log.Warn(what, "error", err)
	}
}
