package delivery

import (
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/testkit"
)

func TestEachAttemptCountsAndLagOnlyOnce(t *testing.T) {
	registry, trigger := prometheus.NewPedanticRegistry(), mirror.Key{Namespace: "team", Name: "t"}
	meters, call := TriggerMeters(registry, "timer"), aCall()
	call.Meter, call.Due = meters.Open(trigger), time.Now().Add(-time.Hour)
	courier := courierTo(t, report(http.StatusNotFound, "function_not_found"), answer(500), answer(500), answer(200), answer(200))
	courier.Deliver(t.Context(), call, Policy{Retries: 2})

	for verdict, want := range map[Verdict]float64{Unreached: 1, Interrupted: 0, Failed: 2, Succeeded: 1} {
		testkit.Same(t, verdict.String(), testutil.ToFloat64(meters.attempts.WithLabelValues("team", "t", verdict.String())), want)
	}
	families, err := registry.Gather()
	testkit.Must(t, err)
	lag := families[1].GetMetric()[0].GetHistogram()
	testkit.Same(t, "the hours of lag", []int{int(lag.GetSampleCount()), int(lag.GetSampleSum() / 3600)}, []int{1, 1})

	meters.Close(trigger)
	courier.Attempt(call, 0)
	families, err = registry.Gather()
	testkit.Must(t, err)
	testkit.Same(t, "the metrics after a late call of a deleted trigger", len(families), 0)
}

func TestWithTracingOffATraceIsPassedOnAsItCame(t *testing.T) {
	call, parent := aCall(), "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	call.Header = http.Header{"traceparent": {parent}}
	outcome := courierTo(t, func(_ http.ResponseWriter, r *http.Request) {
		testkit.Same(t, "the function's", r.Header.Get("Traceparent"), parent)
	}).Attempt(call, 0)
	testkit.Same(t, "that of what follows", outcome.Trace, http.Header{"Traceparent": {parent}})
}
