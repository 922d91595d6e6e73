// Package logger is the role that follows the container log files of one Kubernetes node, and takes
// what functions print to the log store.
//
// It does not use the Kubernetes API. The kubelet keeps a container's files in
// NAMESPACE_POD_UID/CONTAINER, and those of a pod's fetcher say which function it runs.
package logger

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/tokens"
)

const (
	settleTime = time.Second
	// Of the files that the node has removed, this much of a pod's is kept for the store, for this long.
	keepBytes, keepTime = 64 << 20, 15 * time.Minute
)

// Config is what a Logger needs.
type Config struct {
	// Dir has the kubelet's directory for each pod. Checkpoints is the logger's own.
	Dir, Checkpoints string
	// Namespaces are those that are served. None means all.
	Namespaces []string
	// Key is the secret that nameplates are sealed with.
	Key     *tokens.Ring
	Store   logs.Appender
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Logger is the role.
type Logger struct {
	config      Config
	checkpoints checkpoints
	// known are the pods that had checkpoints at the start.
	known   []string
	courier *courier
	settle  time.Duration
	maxKept int64
	metrics struct {
		instances      prometheus.Gauge
		lines, dropped prometheus.Counter
	}
}

// New fails if either directory is out of reach.
func New(config Config) (*Logger, error) {
	config.Dir = filepath.Clean(config.Dir)
	l := &Logger{config: config, checkpoints: checkpoints(config.Checkpoints), settle: settleTime, maxKept: keepBytes,
		courier: &courier{store: config.Store, log: config.Log, turns: make(chan struct{}, maxBatches)}}
	_, err := os.ReadDir(config.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the logs of pods: %w; run the logger as root on a Kubernetes node, or give --pod-log-dir", err)
	}
	if l.known, err = l.checkpoints.open(); err != nil {
		return nil, fmt.Errorf("cannot keep the logger's checkpoints: %w; name another directory with --data-dir", err)
	}
	metrics := promauto.With(config.Metrics)
	l.metrics.instances = metrics.NewGauge(prometheus.GaugeOpts{Name: "fission_logger_instances", Help: "Function pods whose logs are being followed."})
	l.metrics.lines = metrics.NewCounter(prometheus.CounterOpts{Name: "fission_logger_lines_total", Help: "Lines that the log store has taken from the logger."})
	l.metrics.dropped = capture.NewDroppedCounter(config.Metrics)
	return l, nil
}

// Run follows pods until ctx ends.
func (l *Logger) Run(ctx context.Context) error {
	var ringing, following sync.WaitGroup
	bell := newBell(l.config.Log)
	ringing.Go(bell.run)
	defer ringing.Wait()
	defer bell.close()
	defer following.Wait()

	// followed has a channel for each directory, which is closed when its follower is done.
	followed := map[string]chan struct{}{}
	follow := func(entry string, served func(namespace string) bool) {
		if parts := strings.Split(entry, "_"); followed[entry] == nil && len(parts) == 3 && served(parts[0]) {
			f, done := &follower{Logger: l, entry: entry, namespace: parts[0], pod: parts[1], ear: bell.newEar()}, make(chan struct{})
			followed[entry] = done
			following.Go(func() {
				defer close(done)
				f.run(ctx)
			})
		}
	}
	for _, entry := range l.known {
		follow(entry, func(string) bool { return true })
	}
	for ear, failing := bell.newEar(), false; ctx.Err() == nil; ear.await(ctx, []string{l.config.Dir}, false) {
		dirs, err := os.ReadDir(l.config.Dir)
		if err != nil && !failing {
			l.config.Log.Warn("cannot list the logs of pods; retrying", "error", err)
		}
		failing = err != nil
		present := map[string]bool{}
		for _, dir := range dirs {
			if present[dir.Name()] = true; dir.IsDir() {
				follow(dir.Name(), l.serves)
			}
		}
		for entry, done := range followed {
			select {
			case <-done:
				if !present[entry] {
					delete(followed, entry)
				}
			default:
			}
		}
	}
	return nil
}

func (l *Logger) serves(namespace string) bool {
	return len(l.config.Namespaces) == 0 || slices.Contains(l.config.Namespaces, namespace)
}
