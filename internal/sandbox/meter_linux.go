package sandbox

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// meter reads the memory of one family of processes.
type meter struct {
	census *census
	leader int
	// helped says that the leader is the sandbox's helper, whose memory does not count.
	helped bool
	files  procReader
}

func (c *census) newMeter(leader, command int) *meter {
	c.reconsider(command)
	return &meter{c, leader, leader != command, make(procReader, 8<<10)}
}

// read counts memory that no file backs. Unless that is above the limit, it may count too much.
func (m *meter) read(limit int64) usage {
	used := usage{rest: 4 * time.Millisecond}
	for _, pid := range m.census.family(m.leader, m.files) {
		if pid != m.leader || !m.helped {
			used.pids, used.bytes = append(used.pids, pid), used.bytes+m.resident(pid)
		}
	}
	if used.bytes <= limit || len(used.pids) == 1 {
		return used
	}
	// Pages that a fork shares were counted twice. Telling them apart takes a walk of the page tables.
	// The lesser of two walks leaves out a process that came or went during one.
	if used.bytes, used.rest = m.proportional(used.pids), 25*time.Millisecond; used.bytes > limit {
		used.bytes = min(used.bytes, m.proportional(used.pids))
	}
	return used
}

func (m *meter) resident(pid int) int64 {
	bytes, _ := sum(m.files.file(pid, "status"), "RssAnon", "RssShmem", "VmSwap")
	return bytes
}

func (m *meter) proportional(pids []int) (total int64) {
	for _, pid := range pids {
		if parent, _ := m.files.kin(pid); slices.Contains(pids, parent) && sameMemory(pid, parent) {
			continue
		}
		bytes, found := sum(m.files.file(pid, "smaps_rollup"), "Pss_Anon", "Pss_Shmem", "SwapPss")
		if !found {
			bytes = m.resident(pid)
		}
		total += bytes
	}
	return total
}

// sameMemory is true of a child between vfork and exec.
func sameMemory(a, b int) bool {
	const kcmpVM = 1
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(a), uintptr(b), kcmpVM, 0, 0, 0)
	return errno == 0 && order == 0
}
