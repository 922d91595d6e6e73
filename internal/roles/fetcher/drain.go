package fetcher

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

// A pod that nobody releases, as when the platform has been uninstalled, counts as drained once its
// runtime has had no connection at so many looks in a row.
const (
	quietLooks   = 6
	lookInterval = 500 * time.Millisecond
)

// awaitDrained holds up the stopping of a pod that has been deleted, while routers may still use it.
func (s *server) awaitDrained(ctx context.Context) {
	for quiet := 0; quiet < quietLooks; quiet++ {
		select {
		case <-s.released:
			return
		case <-ctx.Done():
			return
		case <-time.After(lookInterval):
		}
		if hasConnections(s.RuntimePort) {
			quiet = -1
		}
	}
}

// hasConnections reports whether a port of this network namespace has any, and true if it cannot tell.
func hasConnections(port int) bool {
	const established = "01"
	v4, err := os.ReadFile("/proc/net/tcp")
	if err != nil {
		return true
	}
	v6, _ := os.ReadFile("/proc/net/tcp6") // It is missing where IPv6 is off.
	for line := range strings.Lines(string(v4) + string(v6)) {
		if fields := strings.Fields(line); len(fields) > 3 && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) && fields[3] == established {
			return true
		}
	}
	return false
}
