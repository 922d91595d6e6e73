// Package dispatcher makes the queued calls, as part of the mqt role.
package dispatcher

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/types"
)

// sweepInterval is how late a call can be whose announcement was lost.
const sweepInterval = 5 * time.Second

// Config is what the role needs.
type Config struct {
	Mirror *mirror.Mirror
	// Client is asked for a function that the mirror may be late with.
	Client  *client.Client
	Courier *delivery.Courier
	Queue   *async.Queue
	Topics  *topics.Topics
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Role has a lane for each function that has calls queued, and nothing for the others.
type Role struct {
	config    Config
	view      *mirror.View
	functions *resolver.Resolver
	meters    *delivery.Meters
	running   sync.WaitGroup

	mu sync.Mutex
	// lanes says of each whether it has been told of a call since it last found none.
	lanes   map[async.Function]bool
	stopped bool
	// metered are the functions that exist, and have had calls.
	metered map[mirror.Key]*delivery.Meter
}

// New returns the role, which follows the mirror.
func New(config Config) *Role {
	r := &Role{
		config: config, view: config.Mirror.View(), meters: delivery.QueueMeters(config.Metrics),
		lanes: map[async.Function]bool{}, metered: map[mirror.Key]*delivery.Meter{},
	}
	r.functions = resolver.Of(r.view)
	r.functions.Observe(r.applyFamily)
	return r
}

func (r *Role) applyFamily(key mirror.Key, _, after *resolver.Family) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if after.Function == nil {
		r.meters.Close(key)
		delete(r.metered, key)
	}
}

// meterOf returns nil for a function that does not exist.
func (r *Role) meterOf(function mirror.Key) *delivery.Meter {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.metered[function] == nil && r.functions.Check(function.Namespace, &types.FunctionReference{Name: function.Name}) == nil {
		r.metered[function] = r.meters.Open(function)
	}
	return r.metered[function]
}

// Run works until ctx ends, and then lets its calls finish.
func (r *Role) Run(ctx context.Context) error {
	if r.config.Queue.Broker.Absent() || r.view.AwaitFilled(ctx) != nil {
		<-ctx.Done()
		return nil
	}
	defer r.stop()
	wake := func(function async.Function) { r.wake(ctx, function) }
	defer r.config.Queue.Listen(wake)()
	r.sweep(ctx, wake)
	return nil
}

// sweep finds the calls that were queued while this replica was not listening, or that another has left.
func (r *Role) sweep(ctx context.Context, wake func(async.Function)) {
	for trouble := (trouble{log: r.config.Log}); ctx.Err() == nil; {
		backlog, err := r.config.Queue.Backlog(ctx)
		for function := range backlog {
			wake(function)
		}
		if err != nil {
			trouble.pause(ctx, "cannot look for queued calls; retrying", err)
			continue
		}
		trouble.setbacks = 0
		select {
		case <-time.After(sweepInterval):
		case <-ctx.Done():
		}
	}
}

func (r *Role) wake(ctx context.Context, function async.Function) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, open := r.lanes[function]; !open && !r.stopped {
		r.running.Go(func() { newLane(r, function).run(ctx) })
	}
	r.lanes[function] = true
}

// retire ends a lane that has found its queue empty, unless a call has been announced since it last tried.
func (r *Role) retire(function async.Function) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[function] {
		r.lanes[function] = false
		return false
	}
	delete(r.lanes, function)
	return true
}

func (r *Role) stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	r.running.Wait()
}

// trouble spaces the attempts at something that fails, and warns once if it lasts.
type trouble struct {
	log      *slog.Logger
	setbacks int
}

// pause returns false if ctx ends first.
func (t *trouble) pause(ctx context.Context, warning string, err error) bool {
	if t.setbacks++; t.setbacks == 3 && ctx.Err() == nil {
		t.log.Warn(warning, "error", err)
	}
	return delivery.PlatformBackoff().Pause(ctx, t.setbacks)
}
