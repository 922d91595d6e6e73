package socket

import (
	"sync/atomic"
	"time"
)

// stallLooks is how often a waiting write's socket is looked at within the patience for it.
const stallLooks = 8

// OnStall has giveUp called when a write waits, and the peer has taken nothing for that long. A write
// that need not wait touches no timer. Call it before any write.
//
// Linux wakes a writer only once a third of its buffer is free, which can be over a megabyte. So a
// peer that reads slowly shows only in what the socket still holds.
func (s *Served) OnStall(patience time.Duration, giveUp func()) {
	var (
		waiting     atomic.Bool
		held, quiet atomic.Int64
	)
	s.stall = time.AfterFunc(time.Hour, func() {
		var holds int64
		if !waiting.Load() || s.raw.Control(func(fd uintptr) { holds = int64(undelivered(fd)) }) != nil {
			return
		}
		if held.Swap(holds) != holds {
			quiet.Store(0)
		} else if quiet.Add(1) >= stallLooks {
			giveUp()
			return
		}
		s.stall.Reset(patience / stallLooks)
	})
	s.stall.Stop()
	s.out.step = func(fd uintptr) bool {
		before := s.out.done
		ended := s.out.send(fd)
		if ended && waiting.Load() {
			waiting.Store(false)
			s.stall.Stop()
		} else if !ended && (!waiting.Swap(true) || s.out.done > before) {
			quiet.Store(0)
			s.stall.Reset(patience / stallLooks)
		}
		return ended
	}
}
