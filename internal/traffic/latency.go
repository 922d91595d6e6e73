// Package traffic counts functions' calls. Each router has Meters, whose news an Outbox carries to
// the pool manager's History.
package traffic

import (
	"slices"
	"time"

	"example.com/fission-bundle/internal/wire"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
	s  = time.Second
)

// bounds are the longest latencies of all buckets but the last, which has no bound. Roles name
// buckets to each other by index, so these cannot change.
var bounds = [...]time.Duration{
	100 * us, 160 * us, 250 * us, 350 * us, 500 * us, 700 * us,
	1 * ms, 1600 * us, 2500 * us, 3500 * us, 5 * ms, 7 * ms,
	10 * ms, 16 * ms, 25 * ms, 35 * ms, 50 * ms, 70 * ms,
	100 * ms, 160 * ms, 250 * ms, 350 * ms, 500 * ms, 700 * ms,
	1 * s, 1600 * ms, 2500 * ms, 3500 * ms, 5 * s, 7 * s,
	10 * s, 16 * s, 25 * s, 35 * s, 50 * s, 70 * s,
	100 * s, 160 * s, 250 * s,
}

const buckets = len(bounds) + 1

func bucketOf(latency time.Duration) int {
	bucket, _ := slices.BinarySearch(bounds[:], latency)
	return bucket
}

// Count is the calls whose latency fell in one bucket, and how many of them failed.
type Count struct {
	Bucket uint8  `json:"bucket"`
	Calls  uint32 `json:"calls"`
	Errors uint32 `json:"errors,omitempty"`
}

// sum adds up counts.
type sum struct {
	calls, errors uint64
	latencies     [buckets]uint64
}

func (t *sum) add(c Count) {
	t.calls += uint64(c.Calls)
	t.errors += uint64(c.Errors)
	t.latencies[min(int(c.Bucket), buckets-1)] += uint64(c.Calls)
}

func (t *sum) point() wire.TrafficPoint {
	return wire.TrafficPoint{Calls: t.calls, Errors: t.errors, P50: t.quantile(0.5), P95: t.quantile(0.95), P99: t.quantile(0.99)}
}

// quantile takes the calls of a bucket to be spread evenly over it. It is in seconds.
func (t *sum) quantile(q float64) float64 {
	if t.calls == 0 {
		return 0
	}
	rank, lower := q*float64(t.calls), 0.0
	for bucket, bound := range bounds {
		calls, upper := float64(t.latencies[bucket]), bound.Seconds()
		if rank <= calls {
			return lower + (upper-lower)*rank/calls
		}
		rank, lower = rank-calls, upper
	}
	return lower
}
