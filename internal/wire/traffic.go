package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"time"
)

// TrafficPath is the apiserver's route for Traffic. It takes namespace and function, which select
// all if empty, and window, a duration of at most an hour.
const TrafficPath = "/v2/traffic"

// MaxTrafficWindow is how long calls are remembered.
const MaxTrafficWindow = time.Hour

// TrafficQuery selects calls. An empty namespace or function selects all.
type TrafficQuery struct {
	Namespace, Function string
	Window              time.Duration
}

// Query is the form that ParseTrafficQuery reads.
func (q TrafficQuery) Query() url.Values {
	return url.Values{"namespace": {q.Namespace}, "function": {q.Function}, "window": {q.Window.String()}}
}

// ParseTrafficQuery reads a URL's query. The window is five minutes unless it is given.
func ParseTrafficQuery(values url.Values) (TrafficQuery, error) {
	window, err := time.ParseDuration(cmp.Or(values.Get("window"), "5m"))
	if err != nil || window <= 0 || window > MaxTrafficWindow {
		return TrafficQuery{}, fmt.Errorf("window is %.40q; it must be a duration above 0 and at most 1h, such as 5m", values.Get("window"))
	}
	return TrafficQuery{Namespace: values.Get("namespace"), Function: values.Get("function"), Window: window}, nil
}

// Traffic is the recent calls through all routers.
type Traffic struct {
	// Start is when the first step began. Every series has a point for each step up to the last whole one.
	Start       time.Time `json:"start"`
	StepSeconds int       `json:"stepSeconds"`
	// Since is when counting began. Steps before it are unknown, not quiet.
	Since time.Time `json:"since"`
	// Total is of all that the query selects.
	Total []TrafficPoint `json:"total"`
	// Functions has those that were called in the window.
	Functions []FunctionTraffic `json:"functions"`
	// Summary is the whole window as one point.
	Summary TrafficPoint `json:"summary"`
}

// FunctionTraffic is one function's part of Traffic.
type FunctionTraffic struct {
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	Summary   TrafficPoint `json:"summary"`
	// Calls has a count for each step.
	Calls []uint64 `json:"calls"`
}

// TrafficPoint is the calls that ended in a span of time.
type TrafficPoint struct {
	Calls  uint64 `json:"calls"`
	Errors uint64 `json:"errors"`
	// The latencies are in seconds, and estimated from a histogram. They are 0 if there was no call.
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}
