package resident

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastHeadroom is the garbage that any heap may gather. With a live heap of a few MiB, the collector
	// would otherwise run many times a second under load.
	leastHeadroom = 20 << 20
	// These are percentages of the live heap, as GOGC is.
	tight, loose = 20, 100
)

// PaceCollector sets GOGC anew after each collection, for the rest of the process's life.
func PaceCollector() {
	figures := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/forced:gc-cycles"}}
	p := pacer{share: tight}
	var adjust func(ballast []byte)
	adjust = func(ballast []byte) {
		metrics.Read(figures)
		debug.SetGCPercent(p.percent(figures[0].Value.Uint64(), figures[1].Value.Uint64()))
		runtime.AddCleanup(new(*byte), adjust, ballast) // The next collection finds it unreachable.
	}
	// The ballast counts as live, but untouched it takes no memory. A high GOGC would give the same
	// headroom, and multiply a heap that grew before the next adjustment.
	adjust(make([]byte, leastHeadroom))
}

// pacer keeps the collector close behind a heap that grows. Go does not move objects, so garbage that
// is allocated between new resources leaves holes which can never be returned. The garbage of requests
// leaves none, and gets Go's usual room.
type pacer struct {
	share        int
	peak, forced uint64
}

// percent takes the live heap with the ballast, and the count of forced collections. One of those means that the process has been quiet.
func (p *pacer) percent(live, forced uint64) int {
	if live > p.peak || forced > p.forced {
		p.share, p.peak, p.forced = tight, live+live/200, forced
	} else {
		p.share = min(2*p.share, loose)
	}
	return max(p.share, int(100*leastHeadroom/max(live, leastHeadroom)))
}
