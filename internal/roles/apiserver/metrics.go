package apiserver

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// countRequests labels them by their route's pattern, so that callers cannot add series.
func countRequests(registerer prometheus.Registerer) func(http.Handler) http.Handler {
	with := promauto.With(registerer)
	requests := with.NewCounterVec(prometheus.CounterOpts{Name: "fission_apiserver_requests_total", Help: "Requests that have ended."},
		[]string{"method", "route", "code"})
	duration := with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "fission_apiserver_request_duration_seconds", Help: "From a request's arrival to the head of its reply.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
	}, []string{"method", "route"})
	open := with.NewGauge(prometheus.GaugeOpts{Name: "fission_apiserver_requests_in_flight", Help: "Requests that are open, watches among them."})
	route := promhttp.WithLabelFromCtx("route", func(ctx context.Context) string { return chi.RouteContext(ctx).RoutePattern() })
	return func(next http.Handler) http.Handler {
		timed := promhttp.InstrumentHandlerTimeToWriteHeader(duration, next, route)
		return promhttp.InstrumentHandlerInFlight(open, promhttp.InstrumentHandlerCounter(requests, timed, route))
	}
}
