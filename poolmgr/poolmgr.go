// Package poolmgr keeps a pool of warm runtimes for each environment, specializes them into
// functions' instances, and lends those to routers. Package bundle wires it up; other programs
// have no use for it.
package poolmgr

import (
	"context"
	"log/slog"
	"sync"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// tickInterval paces all that depends on time passing: reaping, retries and lapses.
const tickInterval = 100 * time.Millisecond

// Config is what a Manager needs.
type Config struct {
	Mirror *mirror.Mirror
	Runner runner.Runner
	// MaxInstances is the budget: it bounds all instances together, warm and starting ones included.
	MaxInstances int
	// MaxStarting bounds the runtimes that start at once. Fewer finish sooner, and by then some of
	// the rest are no longer wanted.
	MaxStarting int
	// DrainTimeout is how long Run waits, when it ends, for routers to return their leases.
	DrainTimeout time.Duration
	Log          *slog.Logger
}

// Manager is the pool manager.
//
// All its state is under one lock, which is never held while waiting. Each event (a changed
// resource, a message, an instance that started or ended, a tick) updates the state, calls serve
// for the functions that it concerns, and ends in supply, which starts the runtimes that are lacking.
type Manager struct {
	config Config
	view   *mirror.View
	status reporters
	tasks  sync.WaitGroup

	mu sync.Mutex
	// life is nil before Run has read all resources, and has ended once Run is stopping.
	life      context.Context
	pools     map[mirror.Key]*pool
	packages  map[mirror.Key]*storedPackage
	functions map[mirror.Key]*function
	byUID     map[k8stypes.UID]*function
	// Functions by the names that they refer to, whether or not those exist.
	byEnvironment, byPackage index
	// active functions have instances or need some. The others cost a tick nothing.
	active sets.Set[*function]
	// hungry functions wait for a warm runtime.
	hungry    sets.Set[*function]
	instances sets.Set[*instance]
	starting  int
	routers   map[string]*router
	surveyed  time.Time
	// serial numbers leases and syncs.
	serial uint64
}

// New returns a manager that follows the mirror.
func New(config Config) *Manager {
	m := &Manager{
		config:        config,
		view:          config.Mirror.View(),
		pools:         map[mirror.Key]*pool{},
		packages:      map[mirror.Key]*storedPackage{},
		functions:     map[mirror.Key]*function{},
		byUID:         map[k8stypes.UID]*function{},
		byEnvironment: index{},
		byPackage:     index{},
		active:        sets.New[*function](),
		hungry:        sets.New[*function](),
		instances:     sets.New[*instance](),
		routers:       map[string]*router{},
	}
	m.status = newReporters(m)
	mirror.Follow(m.view, func(key mirror.Key, env *types.Environment) { m.event(func() { m.applyEnvironment(key, env) }) })
	mirror.Follow(m.view, func(key mirror.Key, pkg *types.Package) { m.event(func() { m.applyPackage(key, pkg) }) })
	mirror.Follow(m.view, func(key mirror.Key, fn *types.Function) { m.event(func() { m.applyFunction(key, fn) }) })
	return m
}

// Run manages instances until ctx ends, and returns when they have all ended. It calls ready once
// it has read all resources.
func (m *Manager) Run(ctx context.Context, ready func()) error {
	if m.view.AwaitFilled(ctx) != nil {
		return nil
	}
	m.status.start(ctx, &m.tasks)
	m.event(func() {
		m.life = ctx
		for _, p := range m.pools {
			m.check(p)
		}
		for _, fn := range m.functions {
			m.serve(fn)
		}
	})
	ready()

	ticks := time.NewTicker(tickInterval)
	defer ticks.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticks.C:
			m.event(m.tick)
		case <-ctx.Done():
		}
	}
	m.shutDown()
	return nil
}

func (m *Manager) event(update func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	update()
	m.supply()
}

func (m *Manager) running() bool { return m.life != nil && m.life.Err() == nil }

func (m *Manager) tick() {
	m.expireRouters()
	for _, p := range m.pools {
		m.trim(p)
	}
	for fn := range m.active {
		m.reap(fn)
		m.serve(fn)
	}
}

// shutDown lets the requests of routers in other processes finish, within the drain timeout.
func (m *Manager) shutDown() {
	m.event(func() {
		for inst := range m.instances {
			m.retire(inst, inHaste)
		}
	})
	defer time.AfterFunc(m.config.DrainTimeout, func() {
		m.event(func() {
			for inst := range m.instances {
				inst.Kill()
			}
		})
	}).Stop()
	m.tasks.Wait()
	m.event(func() {
		for _, r := range m.routers {
			r.hangUp()
		}
	})
}

// backoff spaces the attempts at something that keeps failing.
type backoff struct {
	delay time.Duration
	until time.Time
}

func (b *backoff) waiting() bool { return time.Now().Before(b.until) }

// fail doubles the delay, up to most. Attempts that fail together count as one.
func (b *backoff) fail(most time.Duration) {
	if !b.waiting() {
		b.delay = min(max(2*b.delay, time.Second), most)
		b.until = time.Now().Add(b.delay)
	}
}
