// Package resident keeps a process's resident memory near to what it uses. Its functions act on the
// whole process, so only a main package should call them.
package resident

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A process is quiet once it has allocated less than quietBytes in a quietPeriod.
	quietPeriod = 2 * time.Second
	quietBytes  = 1 << 20
	// leastGarbage is what a collection must be able to gain.
	leastGarbage = 4 << 20
)

// TrimWhenQuiet returns free memory to the system after each spell of work, until ctx ends. By
// itself Go keeps twice the live heap for good.
func TrimWhenQuiet(ctx context.Context) {
	figures := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(figures)
	spell := spell{began: figures[0].Value.Uint64()}
	for ticks := time.Tick(quietPeriod); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if metrics.Read(figures); spell.ended(figures[0].Value.Uint64(), figures[1].Value.Uint64()) {
			debug.FreeOSMemory()
		}
	}
}

// spell has the count of allocated bytes at the last trim, and at the last look.
type spell struct{ began, seen uint64 }

// ended reports whether to trim now. A collection costs in proportion to the heap that it scans, so a large heap waits for more garbage.
func (s *spell) ended(allocated, scanned uint64) bool {
	quiet := allocated-s.seen < quietBytes
	if s.seen = allocated; !quiet || allocated-s.began < max(leastGarbage, scanned/16) {
		return false
	}
	s.began = allocated
	return true
}
