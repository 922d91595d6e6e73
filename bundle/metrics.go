package bundle

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/fission-bundle/internal/version"
)

const (
	// maxScrapes bounds the work that callers with no token can cause at once.
	maxScrapes = 8
	// scraperPatience frees the place of one that has stopped reading.
	scraperPatience = 30 * time.Second
)

// wireMetrics serves what the roles register. Like the probes, it needs no token.
func (b *bundle) wireMetrics(context.Context) error {
	var roles []string
	for _, role := range b.Roles {
		roles = append(roles, string(role))
	}
	promauto.With(b.metrics).NewGauge(prometheus.GaugeOpts{
		Name: "fission_build_info", Help: "Always 1. Its labels say what the process is.",
		ConstLabels: prometheus.Labels{"version": version.String(), "roles": cmp.Or(strings.Join(roles, ","), "all")},
	}).Set(1)
	b.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scrape := promhttp.HandlerFor(b.metrics, promhttp.HandlerOpts{
		MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(b.Log.Handler(), slog.LevelWarn),
	})
	b.open.Get("/metrics", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(scraperPatience)) // Every real connection allows it.
		scrape.ServeHTTP(w, r)
	})
	return nil
}
