package router

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// metrics reads the meters and queues when it is scraped. So a call does no work for Prometheus,
// and a function's series end with its meter.
type metrics struct {
	router *Router

	calls, errors, duration, waiting, inFlight, connected *prometheus.Desc
	unrouted                                              *prometheus.CounterVec
}

func newMetrics(r *Router) *metrics {
	ofFunction := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("fission_function_"+name, help, append([]string{"function_namespace", "function_name"}, labels...), nil)
	}
	m := &metrics{
		router:    r,
		calls:     ofFunction("calls_total", "Calls that have ended.", "code"),
		errors:    ofFunction("errors_total", "Calls that have failed.", "code", "reason"),
		duration:  ofFunction("duration_seconds", "Time from a call's arrival to the head of its reply."),
		waiting:   ofFunction("queue_depth", "Calls that wait for a slot on an instance."),
		inFlight:  ofFunction("calls_in_flight", "Calls, streams and sockets that instances are serving."),
		connected: prometheus.NewDesc("fission_router_poolmgr_connected", "Whether the router can reach the pool manager.", nil, nil),
		unrouted: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fission_router_unrouted_requests_total", Help: "Requests that found no function.",
		}, []string{"reason"}),
	}
	for _, reason := range []string{reasonNoRoute, reasonWrongMethod, reasonNoFunction} {
		m.unrouted.WithLabelValues(reason)
	}
	return m
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.calls, m.errors, m.duration, m.waiting, m.inFlight, m.connected} {
		out <- desc
	}
	m.unrouted.Describe(out)
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.unrouted.Collect(out)
	connected := 0.0
	if m.router.bank.Connected() {
		connected = 1
	}
	out <- prometheus.MustNewConstMetric(m.connected, prometheus.GaugeValue, connected)

	for meter := range m.router.meters.All() {
		namespace, name := meter.Name.Namespace, meter.Name.Name
		byCode := map[string]uint64{}
		for outcome, calls := range meter.Outcomes() {
			code := strconv.Itoa(outcome.Status)
			byCode[code] += calls
			if outcome.Error != "" {
				out <- prometheus.MustNewConstMetric(m.errors, prometheus.CounterValue, float64(calls), namespace, name, code, outcome.Error)
			}
		}
		for code, calls := range byCode {
			out <- prometheus.MustNewConstMetric(m.calls, prometheus.CounterValue, float64(calls), namespace, name, code)
		}
		calls, seconds, within := meter.Latencies()
		out <- prometheus.MustNewConstHistogram(m.duration, calls, seconds, within, namespace, name)
		waiting, inFlight := m.router.load(meter.Name)
		out <- prometheus.MustNewConstMetric(m.waiting, prometheus.GaugeValue, float64(waiting), namespace, name)
		out <- prometheus.MustNewConstMetric(m.inFlight, prometheus.GaugeValue, float64(inFlight), namespace, name)
	}
}
