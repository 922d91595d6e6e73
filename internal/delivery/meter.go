package delivery

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/fission-bundle/internal/mirror"
)

// Meters are the metrics of one kind of caller.
type Meters struct {
	attempts *prometheus.CounterVec
	lag      *prometheus.HistogramVec
}

// TriggerMeters registers those of a kind of trigger. The registerer may be nil.
func TriggerMeters(registerer prometheus.Registerer, kind string) *Meters {
	return newMeters(prometheus.WrapRegistererWith(prometheus.Labels{"trigger_kind": kind}, registerer), "trigger_namespace", "trigger_name",
		prometheus.CounterOpts{Name: "fission_trigger_deliveries_total", Help: "Attempts to call a trigger's function."},
		prometheus.HistogramOpts{Name: "fission_trigger_lag_seconds", Help: "From a message's publication, or a scheduled time, to the first attempt that reached the function."})
}

// QueueMeters registers those of functions' queued calls. The registerer may be nil.
func QueueMeters(registerer prometheus.Registerer) *Meters {
	return newMeters(registerer, "function_namespace", "function_name",
		prometheus.CounterOpts{Name: "fission_async_deliveries_total", Help: "Attempts at a function's queued calls."},
		prometheus.HistogramOpts{Name: "fission_async_lag_seconds", Help: "From a call's queueing to the first attempt that reached the function."})
}

func newMeters(registerer prometheus.Registerer, namespace, name string, attempts prometheus.CounterOpts, lag prometheus.HistogramOpts) *Meters {
	lag.Buckets = []float64{.005, .025, .1, .5, 2.5, 10, 60, 300, 1800, 7200}
	with := promauto.With(registerer)
	return &Meters{with.NewCounterVec(attempts, []string{namespace, name, "result"}), with.NewHistogramVec(lag, []string{namespace, name})}
}

// Meter counts the attempts of one trigger, or of one function's queue.
type Meter struct {
	attempts [Succeeded + 1]prometheus.Counter
	lag      prometheus.Observer
}

// Open starts a caller's series at zero.
func (m *Meters) Open(caller mirror.Key) *Meter {
	meter := &Meter{lag: m.lag.WithLabelValues(caller.Namespace, caller.Name)}
	for verdict := range Succeeded + 1 {
		meter.attempts[verdict] = m.attempts.WithLabelValues(caller.Namespace, caller.Name, verdict.String())
	}
	return meter
}

// Close removes a caller's series. Calls that are still in flight do not bring them back.
func (m *Meters) Close(caller mirror.Key) {
	m.lag.DeleteLabelValues(caller.Namespace, caller.Name)
	for verdict := range Succeeded + 1 {
		m.attempts.DeleteLabelValues(caller.Namespace, caller.Name, verdict.String())
	}
}

// note counts an attempt that followed so many of the function's failures. Its pauses are not lag.
func (m *Meter) note(call *Call, began time.Time, failures int, verdict Verdict) {
	if m == nil {
		return
	}
	m.attempts[verdict].Inc()
	if failures == 0 && verdict >= Failed && !call.Due.IsZero() {
		m.lag.Observe(max(began.Sub(call.Due), 0).Seconds()) // Another machine's clock may be ahead.
	}
}
