// Package storage is the role that keeps archives, addressed by their SHA-256.
package storage

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

// sweepsPerGrace sets how much later than its grace period an archive may be pruned.
const sweepsPerGrace = 6

// Config is what the storage role needs.
type Config struct {
	Shelf shelf.Shelf
	// Spool is a directory for archives on their way in, on the file system of a directory shelf.
	// It is emptied at the start.
	Spool string
	// Client reads what refers to archives, in Namespaces. None means all.
	Client     *client.Client
	Namespaces []string
	// Mirror shows the references that come and go between two readings.
	Mirror *mirror.Mirror
	// Key opens links.
	Key *tokens.Ring

	MaxSize         int64
	DownloadTimeout time.Duration
	// Grace is how long an archive is kept once nothing uses it.
	Grace time.Duration
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Storage is the role. Only one may use a shelf at a time.
type Storage struct {
	config     Config
	ledger     *ledger
	downloads  *downloads
	origins    origins
	operations operations
	view       *mirror.View
	// caughtUp is set once the packages from before this process have been seen.
	caughtUp atomic.Bool

	mu sync.Mutex
	// sweepFailure is why the last sweep stopped, if it did.
	sweepFailure error
}

// New returns the role, having removed what a crash left half written.
func New(config Config) (*Storage, error) {
	err := os.RemoveAll(config.Spool)
	if err == nil {
		err = os.MkdirAll(config.Spool, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare a place for uploads: %w; name another with --data-dir", err)
	}
	operations := newOperations(config.Metrics)
	config.Shelf = meter(config.Shelf, operations, config.Metrics)
	s := &Storage{config: config, operations: operations, ledger: newLedger(), downloads: newDownloads(), view: config.Mirror.View()}
	mirror.Follow(s.view, func(_ mirror.Key, pkg *types.Package) {
		if pkg != nil {
			s.noteUse(&pkg.Spec)
		}
	})
	mirror.Follow(s.view, func(_ mirror.Key, version *types.FunctionVersion) {
		if version != nil && version.Spec.Package != nil {
			s.noteUse(version.Spec.Package)
		}
	})
	return s, nil
}

func (s *Storage) noteUse(code *types.PackageSpec) {
	if s.ledger.touch(archivesOf(code)...); !s.caughtUp.Load() {
		s.origins.trust(code)
	}
}

// Run prunes archives until ctx ends, and then ends the downloads from outside URLs. It calls ready once it
// has read the packages.
func (s *Storage) Run(ctx context.Context, ready func()) error {
	defer s.downloads.stop()
	if s.view.AwaitFilled(ctx) != nil {
		return nil
	}
	s.caughtUp.Store(true)
	ready()
	ticker := time.NewTicker(s.config.Grace / sweepsPerGrace)
	defer ticker.Stop()
	for {
		err := s.sweep(ctx, time.Now)
		if ctx.Err() != nil {
			return nil
		}
		s.noteSweep(err)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Storage) noteSweep(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.sweepFailure == nil {
		s.config.Log.Warn("not pruning archives for now", "error", err)
	}
	s.sweepFailure = err
}
