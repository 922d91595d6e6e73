package bundle

import (
	"context"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// wireMetrics serves what the roles register. Like the probes, it needs no token.
func (b *bundle) wireMetrics(context.Context) error {
	b.open.Get("/metrics", promhttp.HandlerFor(b.metrics, promhttp.HandlerOpts{}).ServeHTTP)
	return nil
}
