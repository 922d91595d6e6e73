// Package depth tells Prometheus what waits in the broker: on topics, in functions' queues, and as dead letters.
package depth

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/topics"
)

const (
	// scrapePatience is how long a scrape waits for the broker, before it makes do with the last reading.
	scrapePatience = time.Second
	readTimeout    = 30 * time.Second
	// The broker is left alone for restFactor times as long as a reading took, and at most for maxRest.
	restFactor = 20
	maxRest    = time.Minute
)

// Config is what a Collector reads.
type Config struct {
	Mirror *mirror.Mirror
	Topics *topics.Topics
	Queue  *async.Queue
	Log    *slog.Logger
}

// Collector asks the broker only when it is scraped.
type Collector struct {
	config    Config
	gauges    gauges
	view      *mirror.View
	functions *resolver.Resolver
	letters   async.LetterCensus
	// asked takes a channel, which is closed when there is a new reading.
	asked  chan chan struct{}
	latest atomic.Pointer[[]prometheus.Metric]
}

// New returns a collector that follows the mirror. It has no series until it runs.
func New(config Config) *Collector {
	c := &Collector{config: config, gauges: newGauges(), view: config.Mirror.View(), asked: make(chan chan struct{})}
	c.functions = resolver.Of(c.view)
	c.latest.Store(new([]prometheus.Metric))
	return c
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range c.gauges.all() {
		descriptions <- description
	}
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	read := make(chan struct{})
	select {
	case c.asked <- read:
		select {
		case <-read:
		case <-time.After(scrapePatience):
		}
	default:
	}
	for _, metric := range *c.latest.Load() {
		metrics <- metric
	}
}

// Run takes the readings, until ctx ends.
func (c *Collector) Run(ctx context.Context) error {
	for c.view.AwaitFilled(ctx) == nil && ctx.Err() == nil {
		select {
		case read := <-c.asked:
			rest := c.refresh(ctx)
			close(read)
			select {
			case <-time.After(rest):
			case <-ctx.Done():
			}
		case <-ctx.Done():
		}
	}
	return nil
}

// refresh leaves out what it cannot read: a depth of zero, or an old one, would quiet an alert.
func (c *Collector) refresh(ctx context.Context) (rest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var r reading
	_, err := c.config.Queue.Broker.JetStream(ctx)
	began := time.Now()
	if err == nil {
		err = errors.Join(c.readTopics(ctx, &r), c.readQueues(ctx, &r))
	}
	if err == nil {
		r.add(c.gauges.up, 1)
	} else {
		r.add(c.gauges.up, 0)
		c.config.Log.Debug("cannot read the depths of the queues", "error", err) // Those who use them warn.
	}
	c.latest.Store(&r.metrics)
	return min(restFactor*time.Since(began), maxRest)
}
