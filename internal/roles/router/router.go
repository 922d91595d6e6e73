// Package router takes HTTP requests to functions: it matches a route, resolves its function, takes
// a slot on a leased instance, and proxies.
package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/login"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/roles/router/internal/slots"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

const (
	redialInterval  = 200 * time.Millisecond
	goodbyePatience = 3 * time.Second
	// handoverTime is how long the pool manager may be away before that is worth a warning.
	handoverTime = 2 * time.Second
	// startPatience is how long a request waits for a router that is starting.
	startPatience = 10 * time.Second
)

// Config is what a Router needs.
type Config struct {
	Mirror *mirror.Mirror
	// Dial opens a conversation with the pool manager.
	Dial func(context.Context) (lease.Conn, error)
	// QueueDepth is how many requests may wait for each function.
	QueueDepth int
	// TrustedProxies are the callers whose forwarding headers are believed.
	TrustedProxies []netip.Prefix
	// Calls takes the asynchronous ones.
	Calls *async.Queue
	// Topics takes what functions publish, and Key verifies their tokens.
	Topics publisher
	Key    *tokens.Ring
	// Login is nil if routes need no token.
	Login *login.Accounts
	// Ingresses is nil without a cluster.
	Ingresses ingresses
	Tracer    *tracing.Tracer
	Log       *slog.Logger
}

// Router serves functions.
type Router struct {
	config   Config
	view     *mirror.View
	triggers *triggers
	resolver resolver.Resolver
	bank     *slots.Bank
	proxy    proxy.Proxy
	meters   traffic.Meters
	metrics  *metrics
	ownPaths []string
	// ready is closed once the router has read all resources and reached the pool manager.
	ready chan struct{}
}

// New returns a router that follows the mirror.
func New(config Config) *Router {
	r := &Router{
		config:   config,
		view:     config.Mirror.View(),
		ownPaths: ownPaths(config),
		ready:    make(chan struct{}),
	}
	r.meters.Exists = r.isCurrent
	r.bank = slots.NewBank(rand.Text()[:12], config.QueueDepth, &r.meters, config.Tracer)
	r.metrics = newMetrics(r)
	r.triggers = newTriggers(config.Mirror, &r.resolver, config.Ingresses)
	r.resolver.Follow(r.view, r.applyFamily)
	mirror.Follow(r.view, r.triggers.apply)
	r.followCanaries()
	return r
}

// applyFamily keeps a queue open for each function and version that a call can resolve to.
func (r *Router) applyFamily(key mirror.Key, before, after *resolver.Family, commit func()) {
	had, has := lessorsOf(before), lessorsOf(after)
	for _, uid := range has {
		r.bank.Open(uid)
	}
	commit()
	for _, uid := range had {
		if !slices.Contains(has, uid) {
			r.bank.Forget(uid)
		}
	}
	if old := before.Function; old != nil && !slices.Contains(has, old.UID) {
		r.meters.Forget(old)
	}
	if !slices.Equal(had, has) || !slices.Equal(before.Aliases, after.Aliases) {
		r.triggers.reviewCallersOf(key)
	}
}

func lessorsOf(family *resolver.Family) (uids []k8stypes.UID) {
	if family.Function != nil {
		uids = append(uids, family.Function.UID)
	}
	for _, version := range family.Versions {
		if family.Owns(version) {
			uids = append(uids, version.UID)
		}
	}
	return uids
}

// load is how many calls to a function, or its versions, wait for a slot, and how many have one.
func (r *Router) load(function k8stypes.NamespacedName) (waiting, inFlight int) {
	for _, uid := range lessorsOf(r.resolver.Family(mirror.Key(function))) {
		queued, running := r.bank.Load(uid)
		waiting, inFlight = waiting+queued, inFlight+running
	}
	return waiting, inFlight
}

// isCurrent reports whether a function has not been deleted, or made again under its name.
func (r *Router) isCurrent(fn *types.Function) bool {
	current, problem := r.resolver.Resolve(fn.Namespace, &types.FunctionReference{Name: fn.Name})
	return problem == nil && current.UID == fn.UID
}

// Run keeps the router in touch with the pool manager until ctx ends, and then gives up its leases:
// its listeners must have been drained by then.
func (r *Router) Run(ctx context.Context) error {
	if r.view.AwaitFilled(ctx) != nil {
		return nil
	}
	var reporting sync.WaitGroup
	defer reporting.Wait()
	reporting.Go(func() { r.triggers.status.Run(ctx) })
	reporting.Go(func() { r.bank.KeepCounting(ctx) })
	if r.config.Ingresses != nil {
		reporting.Go(func() { r.config.Ingresses.Run(ctx, r.triggers.status.Review) })
	}
	defer r.bank.Close()
	defer r.sayGoodbye(ctx)

	welcomed := sync.OnceFunc(func() { close(r.ready) })
	for lost, warned := time.Now(), false; ; {
		conn, err := r.config.Dial(ctx)
		if err == nil {
			err = r.bank.Converse(ctx, conn, r.view.Await, func() {
				welcomed()
				lost, warned = time.Time{}, false
			})
			lost = cmp.Or(lost, time.Now())
		}
		if ctx.Err() != nil {
			return nil
		}
		if !warned && time.Since(lost) > handoverTime {
			warned = true
			r.config.Log.Warn("cannot reach the pool manager; until it is back, no function gets a new instance", "error", err)
		}
		select {
		case <-time.After(redialInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

// sayGoodbye is for a router that stops between two pool managers. If it left without a word, the
// next would take its instances for lost, and replace them.
func (r *Router) sayGoodbye(ended context.Context) {
	if !r.bank.Owes() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), goodbyePatience)
	defer cancel()
	if conn, err := r.config.Dial(ctx); err == nil {
		_ = r.bank.Converse(ended, conn, r.view.Await, func() {}) // It only ever ends with an error.
	}
}

// Metrics is for a Prometheus registry.
func (r *Router) Metrics() prometheus.Collector { return r.metrics }

// Ready is closed once the router has read all resources and reached the pool manager.
func (r *Router) Ready() <-chan struct{} { return r.ready }

// awaitReady answers the call itself, and returns false, if the router is not ready in time.
func (r *Router) awaitReady(c *call, patience time.Duration) bool {
	select {
	case <-r.ready:
		return true
	default: // Spares the usual case a timer.
	}
	select {
	case <-r.ready:
		return true
	case <-time.After(patience):
		c.fail(http.StatusServiceUnavailable, "router", "executor_unavailable",
			"the router has not yet reached the store and the pool manager; its log says why")
		return false
	}
}
