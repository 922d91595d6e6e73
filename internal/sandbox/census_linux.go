package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"time"
)

// census sorts the machine's processes into families. A family is a child of this process, that
// child's process group, and their descendants. All meters share one, so that its cost does not grow
// with their number.
type census struct {
	mu sync.Mutex
	// leaders has the leader of every process, or 0, so that each is examined once.
	leaders  map[int]int
	families map[int][]int
	// newest is the id that the kernel had given out last, when the processes were listed.
	newest string
	listed time.Time
}

// family returns a list that must not be changed.
func (c *census) family(leader int, files procReader) []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A listing takes about a microsecond for each process, so this keeps them to a twentieth of a core.
	if age := time.Since(c.listed); age > time.Duration(len(c.leaders))*20*time.Microsecond {
		load := files.contents("/proc/loadavg")
		newest := string(load[bytes.LastIndexByte(load, ' ')+1:])
		if age > 10*time.Second { // Nothing was watched, and ids may have been used again.
			c.leaders = nil
		}
		if newest != c.newest || age > time.Second { // A container's loadavg may not tell.
			c.newest, c.listed = newest, time.Now()
			c.list(files)
		}
	}
	return c.families[leader]
}

// reconsider is for a fork, which may have been listed before it had left its parent's family.
func (c *census) reconsider(pid int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.leaders, pid)
	c.newest = ""
}

func (c *census) list(files procReader) {
	proc, err := os.Open("/proc")
	if err != nil {
		return
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0) // The next listing finds what this one missed.
	known, self := c.leaders, os.Getpid()
	c.leaders, c.families = make(map[int]int, len(known)), map[int][]int{}
	var leaderOf func(pid int) int
	leaderOf = func(pid int) int {
		leader, found := c.leaders[pid]
		if !found {
			leader, found = known[pid]
		}
		if !found && pid > 1 {
			c.leaders[pid] = 0 // It may be the head of its own group.
			parent, group := files.kin(pid)
			if leader = leaderOf(group); leader == 0 && parent == self {
				leader = pid
			} else if leader == 0 {
				leader = leaderOf(parent)
			}
		}
		c.leaders[pid] = leader
		return leader
	}
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && leaderOf(pid) != 0 {
			c.families[c.leaders[pid]] = append(c.families[c.leaders[pid]], pid)
		}
	}
}
