package sandbox

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// procReader is a buffer that reads the small files of /proc.
type procReader []byte

// kin returns zeros for a process that has gone.
func (r procReader) kin(pid int) (parent, group int) {
	stat := r.file(pid, "stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 2 {
		parent, _ = strconv.Atoi(string(fields[1]))
		group, _ = strconv.Atoi(string(fields[2]))
	}
	return parent, group
}

func (r procReader) file(pid int, name string) []byte {
	return r.contents(fmt.Sprintf("/proc/%d/%s", pid, name))
}

// contents is good until the next call, and empty on an error. Unlike os.ReadFile, it takes three system calls.
func (r procReader) contents(path string) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	n, _ := unix.Read(fd, r)
	return r[:max(n, 0)]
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
