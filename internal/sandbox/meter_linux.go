package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// meter reads the memory of a family of processes: a leader, its process group, and their descendants.
type meter struct {
	leader int
	// helped says that the leader is the sandbox's helper, whose memory does not count.
	helped bool
	// related says of each process of the machine whether it is in the family, so that each is examined once.
	related map[int]bool
	members []int
	// newest is the id that the kernel gave out last, when the processes were listed.
	newest string
	listed time.Time
	buffer []byte
}

func newMeter(leader int, helped bool) *meter {
	return &meter{leader: leader, helped: helped, buffer: make([]byte, 8<<10)}
}

// read counts memory that no file backs. It is exact only if that is above the limit.
func (m *meter) read(limit int64) usage {
	m.findMembers()
	used := usage{pids: m.members, rest: 4 * time.Millisecond}
	for _, pid := range m.members {
		used.bytes += m.resident(pid)
	}
	if used.bytes <= limit || len(m.members) == 1 {
		return used
	}
	// Pages that a fork shares were counted twice. Telling them apart takes a walk of the page tables.
	// The lesser of two walks leaves out a process that came or went during one.
	if used.bytes, used.rest = m.proportional(), 25*time.Millisecond; used.bytes > limit {
		used.bytes = min(used.bytes, m.proportional())
	}
	return used
}

func (m *meter) resident(pid int) int64 {
	bytes, _ := sum(m.file(pid, "status"), "RssAnon", "RssShmem", "VmSwap")
	return bytes
}

func (m *meter) proportional() (total int64) {
	for _, pid := range m.members {
		if parent, _ := m.kin(pid); m.related[parent] && sameMemory(pid, parent) {
			continue
		}
		bytes, found := sum(m.file(pid, "smaps_rollup"), "Pss_Anon", "Pss_Shmem", "SwapPss")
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

// findMembers lists the processes if there may be a new one. A container's loadavg may not tell.
func (m *meter) findMembers() {
	load := m.contents("/proc/loadavg")
	newest := string(load[bytes.LastIndexByte(load, ' ')+1:])
	if newest == m.newest && time.Since(m.listed) < time.Second {
		return
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0) // The next listing finds what this one missed.
	known := m.related
	m.related, m.members, m.newest, m.listed = make(map[int]bool, len(known)), nil, newest, time.Now()
	for _, name := range names {
		if name[0] < '1' || name[0] > '9' {
			continue
		}
		if pid, _ := strconv.Atoi(name); m.isRelated(pid, known) && (pid != m.leader || !m.helped) {
			m.members = append(m.members, pid)
		}
	}
}

func (m *meter) isRelated(pid int, known map[int]bool) bool {
	related, found := m.related[pid]
	if !found {
		related, found = known[pid]
	}
	if !found && pid > 1 {
		m.related[pid] = false // Ends the search, should ids have been used again in a circle.
		parent, group := m.kin(pid)
		related = pid == m.leader || group == m.leader || m.isRelated(parent, known)
	}
	m.related[pid] = related
	return related
}

// kin returns zeros for a process that has gone.
func (m *meter) kin(pid int) (parent, group int) {
	stat := m.file(pid, "stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 2 {
		parent, _ = strconv.Atoi(string(fields[1]))
		group, _ = strconv.Atoi(string(fields[2]))
	}
	return parent, group
}

func (m *meter) file(pid int, name string) []byte {
	return m.contents(fmt.Sprintf("/proc/%d/%s", pid, name))
}

// contents is good until the next call, and empty on an error. It costs half of what os.ReadFile does.
func (m *meter) contents(path string) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	n, _ := unix.Read(fd, m.buffer)
	return m.buffer[:max(n, 0)]
}

// sum adds up lines such as "RssAnon:  12 kB", in bytes.
func sum(table []byte, names ...string) (total int64, found bool) {
	for line := range bytes.Lines(table) {
		if name, value, _ := bytes.Cut(line, []byte(":")); slices.Contains(names, string(name)) {
			kibibytes, _ := strconv.ParseInt(string(bytes.Trim(value, " \tkB\n")), 10, 64)
			total, found = total+kibibytes<<10, true
		}
	}
	return total, found
}
