//go:build !linux

package sandbox

import (
	"fmt"
	"os/exec"
	"strings"
)

// meter adds up the resident memory of a process group.
type meter struct{ leader int }

// census is not needed where ps does the listing.
type census struct{}

func (*census) newMeter(leader, _ int) *meter { return &meter{leader} }

func (m *meter) read(int64) usage {
	used := usage{rest: longestPause}
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output() // The next reading tries again.
	for line := range strings.Lines(string(table)) {
		var group, kibibytes int64
		if _, err := fmt.Sscan(line, &group, &kibibytes); err == nil && group == int64(m.leader) {
			used.bytes += kibibytes << 10
		}
	}
	return used
}
