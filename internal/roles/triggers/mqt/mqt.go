// Package mqt calls functions for the messages on topics.
package mqt

import (
	"context"
	"log/slog"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/internal/supervisor"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Config is what the role needs.
type Config struct {
	Mirror      *mirror.Mirror
	Courier     *delivery.Courier
	Client      *client.Client
	Broker      *broker.Client
	Topics      *topics.Topics
	DeadLetters *async.Queue
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

type task = supervisor.Task[*types.MessageQueueTrigger]

// Role consumes the topics of all triggers. Its replicas share the messages.
type Role struct {
	config     Config
	sources    map[wire.Broker]source.Open
	supervisor *supervisor.Supervisor[*types.MessageQueueTrigger]
	lineages   lineages
	// untidy gets a value when a consumer may have been left behind.
	untidy chan struct{}
}

// New returns the role, which follows the mirror.
func New(config Config) *Role {
	r := &Role{config: config, sources: sources(config), untidy: make(chan struct{}, 1)}
	r.supervisor = supervisor.New(supervisor.Config[*types.MessageQueueTrigger]{
		Kind: "mqtrigger", Mirror: config.Mirror, Metrics: config.Metrics, Condition: types.ConditionBindingReady, Ignored: ignored, Run: r.serve,
		Function: func(trigger *types.MessageQueueTrigger) *types.FunctionReference {
			return &trigger.Spec.FunctionReference
		},
	})
	return r
}

// Run works until ctx ends, and then lets its calls finish.
func (r *Role) Run(ctx context.Context) error {
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	if !r.config.Broker.Absent() {
		// The replies of the last calls may need room too.
		afterCalls, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		upkeep.Go(func() { r.config.Topics.ServeRoom(afterCalls, r.stored) })
		upkeep.Go(func() { r.keepTidy(ctx) })
	}
	r.supervisor.Run(ctx)
	return nil
}

func (r *Role) serve(ctx context.Context, task *task) {
	if task.Trigger.Generation > 1 {
		r.tidySoon()
	}
	open := r.sources[wire.BrokerOf(&task.Trigger.Spec)]
	if open == nil {
		task.Report(unsupported(&task.Trigger.Spec))
		return
	}
	newWorker(r, task, open).run(ctx)
	r.tidySoon() // It may have bound its consumer after the last tidying.
}

// stored asks the store, not the mirror, which may lag. It lists, since a Get takes the triggers of
// a namespace that is not served for deleted.
func (r *Role) stored(ctx context.Context, namespace string) ([]*types.MessageQueueTrigger, error) {
	list, err := r.config.Client.MessageQueueTriggers(namespace).List(ctx, metav1.ListOptions{})
	return list.Items, err
}

// current returns a trigger as it is stored now, or nil if it has been deleted.
func (r *Role) current(ctx context.Context, trigger *types.MessageQueueTrigger) (*types.MessageQueueTrigger, error) {
	current, err := mirror.Stored(ctx, r.config.Client.MessageQueueTriggers(trigger.Namespace), trigger.Name)
	if current == nil || current.UID != trigger.UID {
		return nil, err
	}
	return current, nil
}
