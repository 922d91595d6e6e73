// Package poolmgr keeps a pool of warm runtimes for each environment, specializes them into
// functions' instances, and lends those to routers.
package poolmgr

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/canary"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// tickInterval paces all that depends on time passing: reaping, retries and lapses.
const tickInterval = 100 * time.Millisecond

// Config is what a Manager needs.
type Config struct {
	Mirror *mirror.Mirror
	Runner runner.Runner
	// Link turns an archive that is not a literal into one that a fetcher can download. It does not wait.
	Link func(types.Archive) (types.Archive, error)
	// Key is a secret that all managers share. It keeps a revision from telling anything of a
	// function's secrets, and signs functions' tokens. When it is rotated, all instances are replaced.
	Key *tokens.Ring
	// FunctionAPI is the URL at which functions publish, and call each other. It is empty if there is none.
	FunctionAPI string
	// MaxInstances is the budget: it bounds all instances together, warm and starting ones included.
	MaxInstances int
	// MaxStarting bounds the runtimes that start at once. Fewer finish sooner, and by then some of
	// the rest are no longer wanted.
	MaxStarting int
	// SharesProcessors is set if runtimes start on the processors that serve requests.
	SharesProcessors bool
	// DrainTimeout is how long Run waits, when it ends, for routers to return their leases.
	DrainTimeout time.Duration
	// Campaign, if set, makes this manager one of several that take turns, and pass their instances
	// on. Until ctx ends, it calls lead for each term that this one wins, with what lead returned
	// to the previous leader.
	Campaign func(ctx context.Context, lead func(term context.Context, predecessor []byte) (successor []byte))
	Tracer   *tracing.Tracer
	Log      *slog.Logger
}

// Manager is the pool manager.
//
// All its state is under one lock, which is never held while waiting. Each event (a changed
// resource, a message, an instance that started or ended, a tick) updates the state, calls serve
// for the functions that it concerns, and ends by advancing trials and starting the runtimes that are lacking.
type Manager struct {
	config  Config
	view    *mirror.View
	status  reporters
	metrics *metrics
	// publisher stores and prunes versions.
	publisher *mirror.Worklist
	canaries  *canary.Controller
	tasks     sync.WaitGroup

	mu sync.Mutex
	// life lasts while this manager is in charge of instances, and is nil before it first is.
	life context.Context
	// inOffice is closed when life begins, and replaced when the manager steps down.
	inOffice chan struct{}
	// gathered is when routers have had time to come over from the previous leader.
	gathered time.Time
	// pools are the environments'. They are tended, as are functions' own while something goes on in them.
	pools     map[mirror.Key]*pool
	tended    sets.Set[*pool]
	packages  map[mirror.Key]*storedPackage
	sources   *configure.Catalogue
	functions map[mirror.Key]*function
	// byUID has the functions, and those of their versions that are in use or have been called.
	byUID    map[k8stypes.UID]*function
	families resolver.Resolver
	// The functions that versions and aliases belong to.
	versionOwners map[k8stypes.UID]mirror.Key
	aliasOwners   map[mirror.Key]mirror.Key
	pins          pins
	trials        trials
	// Functions by the names that they refer to, whether or not those exist.
	byEnvironment, byPackage index[mirror.Key]
	bySource                 index[configure.Source]
	// active functions have instances or need some. The others cost a tick nothing.
	active sets.Set[*function]
	// hungry functions wait for a warm runtime.
	hungry    sets.Set[*function]
	instances sets.Set[*instance]
	// Of the runtimes that are starting, the stalled ones take no processor time, and hold up no others.
	starting, stalled int
	routers           map[string]*router
	surveyed          time.Time
	// history begins anew with each term of office.
	history *traffic.History
	// serial numbers leases and syncs. It starts at random, to be apart from other managers'.
	serial uint64
}

// New returns a manager that follows the mirror.
func New(config Config) *Manager {
	m := &Manager{
		config:        config,
		view:          config.Mirror.View(),
		inOffice:      make(chan struct{}),
		serial:        rand.Uint64() >> 16,
		pools:         map[mirror.Key]*pool{},
		tended:        sets.New[*pool](),
		packages:      map[mirror.Key]*storedPackage{},
		functions:     map[mirror.Key]*function{},
		byUID:         map[k8stypes.UID]*function{},
		versionOwners: map[k8stypes.UID]mirror.Key{},
		aliasOwners:   map[mirror.Key]mirror.Key{},
		pins:          pins{counts: map[mirror.Key]int{}, by: map[referrer][]string{}},
		sources:       configure.NewCatalogue(config.Key.Current()),
		bySource:      index[configure.Source]{},
		byEnvironment: index[mirror.Key]{},
		byPackage:     index[mirror.Key]{},
		active:        sets.New[*function](),
		hungry:        sets.New[*function](),
		instances:     sets.New[*instance](),
		routers:       map[string]*router{},
		history:       traffic.NewHistory(time.Now()),
	}
	m.status, m.metrics = newReporters(m), newMetrics(m)
	m.publisher = mirror.NewWorklist(config.Mirror, "store a function's versions", m.storeVersions)
	m.canaries = canary.New(canary.Config{Mirror: config.Mirror, Client: config.Mirror.Client(), Log: config.Log})
	mirror.Follow(m.view, func(key mirror.Key, env *types.Environment) { m.event(func() { m.applyEnvironment(key, env) }) })
	mirror.Follow(m.view, func(key mirror.Key, pkg *types.Package) { m.event(func() { m.applyPackage(key, pkg) }) })
	m.families.Follow(m.view, func(key mirror.Key, before, after *resolver.Family, commit func()) {
		m.event(func() {
			commit()
			m.applyFamily(key, before, after)
		})
	})
	m.followAllReferrers()
	followSources[*corev1.Secret](m)
	followSources[*corev1.ConfigMap](m)
	return m
}

// Metrics is for a Prometheus registry.
func (m *Manager) Metrics() prometheus.Collector {
	all := prometheus.NewRegistry()
	all.MustRegister(m.metrics, m.canaries.Metrics())
	return all
}

// Run manages instances until ctx ends, and returns when they have all ended or been handed over.
// It calls ready once it has read all resources.
func (m *Manager) Run(ctx context.Context, ready func()) error {
	if m.view.AwaitFilled(ctx) != nil {
		return nil
	}
	ready()
	if m.config.Campaign != nil {
		m.config.Campaign(ctx, m.lead)
	} else {
		m.manage(ctx, func() {})
		m.shutDown()
	}
	return nil
}

// manage is in charge of instances until ctx ends. It begins with a call of first, under the lock.
func (m *Manager) manage(ctx context.Context, first func()) {
	m.status.start(ctx, &m.tasks)
	m.tasks.Go(func() { m.publisher.Run(ctx) })
	m.tasks.Go(func() { m.canaries.Run(ctx) })
	m.event(func() {
		m.followKey()
		m.life, m.history = ctx, traffic.NewHistory(time.Now())
		for _, fn := range m.functions {
			m.replan(fn)
		}
		first()
		for key, p := range m.pools {
			m.status.environments.Review(key)
			m.check(p)
		}
		for key := range m.packages {
			m.status.packages.Review(key)
		}
		for key := range m.families.Functions() {
			m.tendVersions(key)
		}
		for _, fn := range m.byUID {
			m.serve(fn)
		}
		close(m.inOffice)
	})

	ticks := time.NewTicker(tickInterval)
	defer ticks.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticks.C:
			m.event(m.tick)
		case <-ctx.Done():
		}
	}
}

// awaitOffice is for callers that have heard of this manager's election before it has adopted the instances.
func (m *Manager) awaitOffice(ctx context.Context) error {
	m.mu.Lock()
	inOffice := m.inOffice
	m.mu.Unlock()
	select {
	case <-inOffice:
		return nil
	case <-ctx.Done():
	case <-time.After(lease.Period):
	}
	return errors.New("this pool manager is not in charge of instances at the moment")
}

func (m *Manager) event(update func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	update()
	m.advanceTrials()
	m.supply()
}

func (m *Manager) running() bool { return m.life != nil && m.life.Err() == nil }

func (m *Manager) tick() {
	if !m.running() {
		return
	}
	m.followKey()
	m.expireRouters()
	for p := range m.tended {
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
