package logs

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	stored, removed            prometheus.Counter
	repeated, expired, invalid prometheus.Counter
	size                       prometheus.Gauge
}

func newMetrics(registerer prometheus.Registerer) metrics {
	with := promauto.With(registerer)
	skipped := with.NewCounterVec(prometheus.CounterOpts{
		Name: "fission_log_store_lines_skipped_total", Help: "Lines that reached the log store and were not stored."}, []string{"reason"})
	return metrics{
		stored:   with.NewCounter(prometheus.CounterOpts{Name: "fission_log_store_lines_stored_total", Help: "Lines stored."}),
		removed:  with.NewCounter(prometheus.CounterOpts{Name: "fission_log_store_lines_removed_total", Help: "Lines removed to stay within the size limit."}),
		repeated: skipped.WithLabelValues("repeated"), expired: skipped.WithLabelValues("expired"), invalid: skipped.WithLabelValues("invalid"),
		size: with.NewGauge(prometheus.GaugeOpts{Name: "fission_log_store_bytes", Help: "What counts against the log store's size limit."}),
	}
}
