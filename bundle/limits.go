package bundle

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/intake"
)

// Limits bounds what callers may send. A zero field takes its default.
type Limits struct {
	// MaxRequestSize bounds, in bytes, the body of a request to a route: 4 GiB by default.
	MaxRequestSize int64
	// MaxConnections bounds the connections to each listener: by default 20,000, or a third of the
	// files that the process may open if that is less.
	MaxConnections int
	// ClientTimeout is how long a caller may take over its headers, keep its body waiting, or leave
	// its reply unread: a minute by default.
	ClientTimeout time.Duration
}

// forListener returns the limits of the listener that has this name.
func (l Limits) forListener(name string) (intake.Config, error) {
	if l.MaxRequestSize < 0 || l.MaxConnections < 0 || l.ClientTimeout < 0 {
		return intake.Config{}, errors.New("--max-request-size, --max-connections and --client-timeout must not be negative")
	}
	config := intake.Config{
		ClientTimeout:  cmp.Or(l.ClientTimeout, time.Minute),
		MaxConnections: cmp.Or(l.MaxConnections, defaultMaxConnections()),
	}
	if name == "router" { // Elsewhere, only callers with a credential have their bodies read.
		config.ForFunctions, config.MaxBody = true, cmp.Or(l.MaxRequestSize, 4<<30)
	}
	return config, nil
}

// defaultMaxConnections leaves a descriptor for each caller's instance, and as many for all else.
func defaultMaxConnections() int {
	const most = 20_000
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return most
	}
	return int(min(files.Cur/3, most))
}
