// Package buildermgr builds source packages.
package buildermgr

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// retryInterval spaces the attempts at what no change of a package or an environment announces.
const retryInterval = time.Second

// Config is what a Manager needs.
type Config struct {
	Client   *client.Client
	Mirror   *mirror.Mirror
	Builder  runner.Builder
	Archives archives
	// Campaign, if set, calls lead for each time that this manager is the one of several to build.
	Campaign func(ctx context.Context, lead func(term context.Context))
	// EnvironmentChanged, if set, gets each state of each environment, and nil for none. It must not block.
	EnvironmentChanged func(mirror.Key, *types.Environment)
	// MaxBuilds is how many builds may run at once, and Timeout how long each.
	MaxBuilds int
	Timeout   time.Duration
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// archives is the storage role.
type archives interface {
	Link(types.Archive) (types.Archive, error)
	Put(context.Context, io.Reader) (types.Archive, error)
}

// Manager is the builder manager.
type Manager struct {
	config  Config
	view    *mirror.View
	woken   chan struct{}
	metrics metrics
	leading atomic.Bool

	mu           sync.Mutex
	environments map[mirror.Key]*types.Environment
	// packages are those with source.
	packages map[mirror.Key]*sighting
	// agenda lists, oldest first, the packages that may need a write or a build.
	agenda []mirror.Key
	builds map[mirror.Key]*build
}

// New returns a manager that follows the mirror.
func New(config Config) *Manager {
	m := &Manager{
		config: config, view: config.Mirror.View(), woken: make(chan struct{}, 1),
		environments: map[mirror.Key]*types.Environment{}, packages: map[mirror.Key]*sighting{}, builds: map[mirror.Key]*build{},
	}
	m.registerMetrics()
	mirror.Follow(m.view, m.applyEnvironment)
	mirror.Follow(m.view, m.applyPackage)
	return m
}

// Run builds until ctx ends, and returns when its builds have stopped. Those are left pending.
func (m *Manager) Run(ctx context.Context) error {
	switch {
	case m.view.AwaitFilled(ctx) != nil:
	case m.config.Campaign != nil:
		m.config.Campaign(ctx, m.lead)
	default:
		m.lead(ctx)
	}
	return nil
}

func (m *Manager) applyEnvironment(key mirror.Key, env *types.Environment) {
	if m.config.EnvironmentChanged != nil {
		m.config.EnvironmentChanged(key, env)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.environments[key] = env; env == nil {
		delete(m.environments, key)
	}
	m.metrics.follow(key, env)
	wake(m.woken)
}

func (m *Manager) applyPackage(key mirror.Key, pkg *types.Package) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if pkg != nil && !pkg.Spec.Source.Empty() {
		m.packages[key] = sight(pkg)
	} else {
		delete(m.packages, key)
	}
	if m.packages[key] != nil || m.builds[key] != nil {
		m.schedule(key)
	} else { // A standby would never come to it.
		m.unschedule(key)
	}
}

// schedule is called under the lock.
func (m *Manager) schedule(key mirror.Key) {
	if !slices.Contains(m.agenda, key) {
		m.agenda = append(m.agenda, key)
	}
	wake(m.woken)
}

// unschedule is called under the lock.
func (m *Manager) unschedule(key mirror.Key) {
	m.agenda = slices.DeleteFunc(m.agenda, func(other mirror.Key) bool { return other == key })
}

func (m *Manager) lead(term context.Context) {
	m.leading.Store(true)
	defer m.leading.Store(false)
	var builds sync.WaitGroup
	defer builds.Wait()
	for term.Err() == nil {
		var retry <-chan time.Time
		if m.workThroughAgenda(term, &builds) {
			retry = time.After(retryInterval)
		}
		select {
		case <-m.woken:
		case <-retry:
		case <-term.Done():
		}
	}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
