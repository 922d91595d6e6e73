// Package timer calls functions on a schedule.
//
// Timers have no leader. Each follows every trigger, and the one whose write to the trigger's status
// comes first makes the call.
package timer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/internal/supervisor"
	"example.com/fission-bundle/types"
)

// Config is what the role needs.
type Config struct {
	Mirror  *mirror.Mirror
	Courier *delivery.Courier
	Client  *client.Client
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

type task = supervisor.Task[*types.TimeTrigger]

// Role fires the time triggers.
type Role struct {
	config     Config
	supervisor *supervisor.Supervisor[*types.TimeTrigger]
	// now is the system's clock, which may jump. Pauses are measured without it.
	now func() time.Time
	// attempt makes one attempt at a call, unless the context has ended.
	attempt func(context.Context, delivery.Call) delivery.Outcome
	// calling has a key for the claim of each call that this process is making.
	calling  sync.Map
	stopping <-chan struct{}
}

// New returns the role, which follows the mirror.
func New(config Config) *Role {
	r := &Role{config: config, now: func() time.Time { return time.Now().Round(0) }}
	r.attempt = r.attemptOnce
	r.supervisor = supervisor.New(supervisor.Config[*types.TimeTrigger]{
		Kind: "timer", Mirror: config.Mirror, Metrics: config.Metrics, Condition: types.ConditionScheduled, Run: r.follow,
		Function: func(trigger *types.TimeTrigger) *types.FunctionReference { return &trigger.Spec.FunctionReference },
	})
	return r
}

// Run works until ctx ends, and then lets its calls finish.
func (r *Role) Run(ctx context.Context) error {
	r.stopping = ctx.Done()
	r.supervisor.Run(ctx)
	return nil
}

func (r *Role) isCalling(run types.TimerRun) bool {
	_, calling := r.calling.Load(run.Claim)
	return calling
}
