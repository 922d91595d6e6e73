package sandbox

import (
	"errors"
	"syscall"
	"time"
)

// ErrMemory is what Wait wraps for a process that was stopped at its memory limit.
var ErrMemory = errors.New("it used more memory than its limit")

const (
	// fastestGrowth, in bytes a second, is about what one core can touch of new pages.
	fastestGrowth = 2 << 30
	longestPause  = 250 * time.Millisecond
)

// usage is one reading of the memory of a process and all that it has started.
type usage struct {
	bytes int64
	pids  []int
	// rest is the least time until the next reading, which is longer after a costly one.
	rest time.Duration
}

// watchMemory looks again just before the limit could be reached. That needs no rights and no cgroup,
// and unlike a limit on address space, lets runtimes reserve as much as they like.
func (p *Process) watchMemory(m *meter, limit int64) {
	for {
		used := m.read(limit)
		if p.overLimit = used.bytes > limit; p.overLimit {
			p.killAll()
			for _, pid := range used.pids {
				if !p.ownRoot && pid != p.child.Pid { // It may have left the process group.
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			return
		}
		untilFull := min(float64(limit-used.bytes)/fastestGrowth, longestPause.Seconds())
		select {
		case <-p.ended:
			return
		case <-time.After(max(time.Duration(untilFull*float64(time.Second)), used.rest)):
		}
	}
}
