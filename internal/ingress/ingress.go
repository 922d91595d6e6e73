// Package ingress keeps an Ingress, which leads to the router's Service, for each route that asks
// for one.
package ingress

import (
	"context"
	"log/slog"
	"sync"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

const (
	workers        = 4
	attemptTimeout = 10 * time.Second
	firstRetry     = 10 * time.Millisecond
	longestRetry   = 30 * time.Second
	// repairDelay slows a tug of war with whatever else edits an Ingress, such as the last release's routers.
	repairDelay = time.Second
)

// Config is what a Keeper needs.
type Config struct {
	// Cluster's own namespace gets the Ingresses.
	Cluster *kube.Cluster
	Client  *client.Client
	// Service is the router's. Ingresses point at its port named http.
	Service string
	Log     *slog.Logger
}

// Keeper keeps Ingresses in line with routes. Every router runs one, and none leads.
type Keeper struct {
	config    Config
	ingresses kube.Collection[networkingv1.Ingress, networkingv1.IngressList]

	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[mirror.Key] // Nil until Run, since it starts a goroutine.
	// routes are those that want an Ingress.
	routes map[mirror.Key]*progress
}

// progress is how far the Ingress of one generation of a route has come.
type progress struct {
	uid        k8stypes.UID
	generation int64
	tried      bool
	failure    *mirror.Problem
	// told is whether the latest attempt's outcome has been asked for.
	told bool
}

func (p *progress) isFor(route *types.HTTPTrigger) bool {
	return p != nil && route != nil && p.uid == route.UID && p.generation == route.Generation
}

// New returns a keeper that does nothing until it runs.
func New(config Config) *Keeper {
	return &Keeper{config: config, ingresses: config.Cluster.Ingresses(config.Cluster.Namespace), routes: map[mirror.Key]*progress{}}
}

// Follow takes each state of each route, and nil when one is gone. It does not block.
func (k *Keeper) Follow(key mirror.Key, route *types.HTTPTrigger) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch old, wanted := k.routes[key], k.Wanted(route); {
	case wanted && !old.isFor(route):
		k.routes[key] = &progress{uid: route.UID, generation: route.Generation}
	case !wanted && old != nil:
		delete(k.routes, key)
	default:
		return
	}
	if k.queue != nil {
		k.queue.Add(key)
	}
}

// Outcome says why a route that wants an Ingress has none, once that has been tried.
func (k *Keeper) Outcome(route *types.HTTPTrigger) (failure *mirror.Problem, known bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.routes[cache.MetaObjectToName(route)]
	if !p.isFor(route) || !p.tried {
		return nil, false
	}
	// Routers may word one failure differently, and would overwrite each other's words without end.
	// So each has its say once an attempt.
	stored := meta.FindStatusCondition(route.Status.Conditions, types.ConditionIngressReady)
	if p.failure != nil && p.told && stored != nil && stored.Status == metav1.ConditionFalse && stored.ObservedGeneration == route.Generation {
		return &mirror.Problem{Reason: stored.Reason, Message: stored.Message}, true
	}
	p.told = true
	return p.failure, true
}

// Run works until ctx ends, and calls review for each route that may have a new outcome.
func (k *Keeper) Run(ctx context.Context, review func(mirror.Key)) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[mirror.Key](firstRetry, longestRetry))
	context.AfterFunc(ctx, queue.ShutDown)
	k.mu.Lock()
	k.queue = queue
	for key := range k.routes {
		queue.Add(key)
	}
	k.mu.Unlock()

	var running sync.WaitGroup
	defer running.Wait()
	for range workers {
		running.Go(func() {
			for key, _ := queue.Get(); ctx.Err() == nil; key, _ = queue.Get() {
				k.attempt(ctx, key, review)
				queue.Done(key)
			}
		})
	}
	k.watch(ctx, func(key mirror.Key) { queue.AddAfter(key, repairDelay) })
}

func (k *Keeper) attempt(ctx context.Context, key mirror.Key, review func(mirror.Key)) {
	k.mu.Lock()
	p := k.routes[key] // What reconcile reads is at least this new.
	k.mu.Unlock()
	err := k.reconcile(ctx, key)
	switch {
	case ctx.Err() != nil:
		return
	case err == nil:
		k.queue.Forget(key)
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err): // Another router was quicker.
		k.queue.AddAfter(key, firstRetry)
		return
	default:
		if k.queue.NumRequeues(key) == 0 {
			k.config.Log.Warn("cannot bring a route's Ingress up to date; retrying", "route", key.String(), "error", err)
		}
		k.queue.AddRateLimited(key)
	}
	if p == nil {
		return
	}
	k.mu.Lock()
	if p.tried, p.told, p.failure = true, false, nil; err != nil {
		p.failure = &mirror.Problem{Reason: types.ReasonIngressFailed, Message: "its Ingress cannot be written: " + err.Error()}
	}
	k.mu.Unlock()
	review(key)
}

// watch calls changed with the route of each of our Ingresses, and again when one is edited or
// deleted. That finds those whose routes went while no router ran.
func (k *Keeper) watch(ctx context.Context, changed func(mirror.Key)) {
	ours := k.ingresses.Source(kube.ManagedByLabel+"="+kube.ManagedBy, "")
	mirror.NewFeed("Ingress", &networkingv1.Ingress{}, ours, func(ingress mirror.Key, _ types.Object) {
		if route, ok := routeOf(ingress.Name); ok {
			changed(route)
		}
	}).Run(ctx, k.config.Log)
}
