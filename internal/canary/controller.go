// Package canary carries out rollouts: it moves a route's weight step by step, judges each step by
// the routers' counts, and rolls back.
//
// Each decision is written to the canary's status before it is written to the route, and noted as
// done afterwards. So whoever reads the status next, after any crash, knows what is left to do.
package canary

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

const (
	tickInterval = 100 * time.Millisecond
	// saveInterval is the time between writes of a status in which only the counts have changed.
	saveInterval  = 2 * time.Second
	retryInterval = time.Second
	storeTimeout  = 10 * time.Second
	// gatheringTime is how long routers take to bring a new leader the counts that they have kept.
	gatheringTime = 2 * traffic.Interval
)

// Config is what a Controller needs.
type Config struct {
	Mirror *mirror.Mirror
	Client *client.Client
	Log    *slog.Logger
}

// Controller carries out all rollouts, one decision at a time.
type Controller struct {
	config  Config
	view    *mirror.View
	known   *mirrored
	inbox   inbox
	journal *journal
	wake    chan struct{}
}

// New returns a controller that follows the mirror.
func New(config Config) *Controller {
	c := &Controller{config: config, view: config.Mirror.View(), journal: newJournal(config.Log), wake: make(chan struct{}, 1)}
	c.known = newMirrored(c.view, c.poke)
	return c
}

// Metrics is for a Prometheus registry.
func (c *Controller) Metrics() prometheus.Collector { return c.journal }

// Count takes a router's counts, which must come once each. It does not wait.
func (c *Controller) Count(counts []traffic.RolloutCount) {
	if len(counts) > 0 {
		c.inbox.add(counts)
		c.poke()
	}
}

func (c *Controller) poke() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// term is one call of Run.
type term struct {
	*Controller
	began time.Time
	paces map[k8stypes.UID]pace
}

// pace spaces the writes of one canary.
type pace struct {
	saved, retry time.Time
	troubled     bool
}

// Run works until ctx ends. It may then be called again. Only one controller may run at a time.
func (c *Controller) Run(ctx context.Context) {
	if c.view.AwaitFilled(ctx) != nil {
		return
	}
	t := &term{Controller: c, began: time.Now()}
	for ctx.Err() == nil {
		var tick <-chan time.Time
		if t.pass(ctx); len(t.paces) > 0 {
			tick = time.After(tickInterval)
		}
		select {
		case <-tick:
		case <-c.wake:
		case <-ctx.Done():
		}
	}
}

// pass looks at each canary that is not over, oldest first.
func (t *term) pass(ctx context.Context) {
	open := slices.DeleteFunc(t.known.canaries.all(), func(canary *types.CanaryConfig) bool {
		return canary.Status.Ended() && canary.Status.ObservedGeneration == canary.Generation && !isSuperseded(canary)
	})
	slices.SortFunc(open, func(a, b *types.CanaryConfig) int { return kinds.CompareAge(a, b) })
	paces := make(map[k8stypes.UID]pace, len(open))
	for _, canary := range open {
		paces[canary.UID] = t.tend(ctx, canary, t.paces[canary.UID])
	}
	t.paces = paces
	t.inbox.keep(func(canary k8stypes.UID) bool { _, open := paces[canary]; return open })
}

func (t *term) tend(ctx context.Context, canary *types.CanaryConfig, p pace) pace {
	if time.Now().Before(p.retry) || !t.isDue(ctx, canary, time.Since(p.saved) >= saveInterval) {
		return p
	}
	err := t.advance(ctx, canary)
	switch {
	case err == nil:
		return pace{saved: time.Now()}
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || ctx.Err() != nil: // The next pass sees what has changed.
		return p
	case !p.troubled:
		t.config.Log.Warn("cannot go on with a canary; retrying", "namespace", canary.Namespace, "canary", canary.Name, "error", err)
	}
	return pace{retry: time.Now().Add(retryInterval), troubled: true}
}

// isDue asks the mirror whether there is anything to write, which spares the store.
func (t *term) isDue(ctx context.Context, canary *types.CanaryConfig, countsMatter bool) bool {
	counts := t.inbox.peek(canary.UID)
	if hasOrders(canary) || countsMatter && len(counts) > 0 {
		return true
	}
	counted := withCounts(canary, counts)
	next, err := decide(ctx, t.known, counted, t.moment())
	return err != nil || !equality.Semantic.DeepEqual(next.Status, counted.Status)
}

func (t *term) moment() moment {
	now := time.Now()
	return moment{now: now, gathered: now.Sub(t.began) >= gatheringTime}
}

// advance makes a decision, and carries it out. It reads the store alone: a mirror may be behind the
// controller's own writes.
func (t *term) advance(ctx context.Context, seen *types.CanaryConfig) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	canary, err := mirror.Stored(ctx, t.config.Client.CanaryConfigs(seen.Namespace), seen.Name)
	if err != nil || canary == nil {
		return err
	}
	store := stored{t.config.Client}
	if !hasOrders(canary) {
		counts := t.inbox.peek(canary.UID)
		next, err := decide(ctx, store, withCounts(canary, counts), t.moment())
		if err != nil {
			return err
		}
		if canary, err = t.save(ctx, canary, next); err != nil {
			return err
		}
		t.inbox.drop(canary.UID, counts)
	}
	if !hasOrders(canary) {
		return nil
	}
	next, err := carryOut(ctx, store, canary)
	if err == nil {
		_, err = t.save(ctx, canary, next)
	} else if !apierrors.IsConflict(err) {
		_, _ = t.save(ctx, canary, stuck(canary, err)) // The first error is the one to tell.
	}
	return err
}

func (t *term) save(ctx context.Context, was, next *types.CanaryConfig) (*types.CanaryConfig, error) {
	if equality.Semantic.DeepEqual(was.Status, next.Status) {
		return was, nil
	}
	saved, err := t.config.Client.CanaryConfigs(was.Namespace).UpdateStatus(ctx, next)
	if err == nil {
		t.journal.note(was, saved)
	}
	return saved, err
}
