// Package kubewatcher calls functions when objects change.
package kubewatcher

import (
	"context"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/internal/supervisor"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/source"
	"example.com/fission-bundle/types"
)

// Config is what the role needs.
type Config struct {
	Mirror  *mirror.Mirror
	Courier *delivery.Courier
	Client  *client.Client
	// Cluster is nil without Kubernetes.
	Cluster *kube.Cluster
	// Campaign, if set, calls lead for each term in which this process is the one that watches.
	Campaign    func(ctx context.Context, lead func(context.Context))
	Broker      *broker.Client
	DeadLetters *async.Queue
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Role serves the watch triggers.
type Role struct {
	config     Config
	finder     source.Finder
	supervisor *supervisor.Supervisor[*types.KubernetesWatchTrigger]
	// ended gets a value when a task has ended, and so will not write to its ledger again.
	ended chan struct{}
	// maxObjects is the most that one trigger follows.
	maxObjects int
}

// New returns the role, which follows the mirror.
func New(config Config) *Role {
	r := &Role{config: config, finder: source.InStore(config.Client), ended: make(chan struct{}, 1), maxObjects: 10_000}
	if config.Cluster != nil {
		r.finder = source.InCluster(config.Cluster)
	}
	r.supervisor = supervisor.New(supervisor.Config[*types.KubernetesWatchTrigger]{
		Kind: "watch", Mirror: config.Mirror, Metrics: config.Metrics, Condition: types.ConditionSubscribed, Run: r.serve,
		Function: func(t *types.KubernetesWatchTrigger) *types.FunctionReference { return &t.Spec.FunctionReference },
	})
	return r
}

// Run works until ctx ends, and then lets its calls finish.
func (r *Role) Run(ctx context.Context) error {
	if r.config.Campaign == nil {
		r.lead(ctx)
	} else {
		r.config.Campaign(ctx, r.lead)
	}
	return nil
}

func (r *Role) lead(term context.Context) {
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() { r.keepSwept(term) })
	r.supervisor.Run(term)
}

func (r *Role) serve(ctx context.Context, task *supervisor.Task[*types.KubernetesWatchTrigger]) {
	(&watcher{Role: r, task: task}).run(ctx)
	select {
	case r.ended <- struct{}{}:
	default:
	}
}
