package builderenv

import (
	"errors"
	"os"
	"strings"
)

// ErrMemory is the error for a build that the kernel has stopped at its container's limit.
var ErrMemory = errors.New("the build was killed because it used too much memory; raise the limit in the environment's builder.container.resources")

// memoryKills changes when the kernel kills a process of this container for want of memory. It may
// spare the others, and then the container's status does not tell.
func memoryKills() string {
	for _, file := range []string{"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"} {
		counters, _ := os.ReadFile(file) // Each version of cgroups has one of them.
		for line := range strings.Lines(string(counters)) {
			if strings.HasPrefix(line, "oom_kill ") {
				return line
			}
		}
	}
	return ""
}
