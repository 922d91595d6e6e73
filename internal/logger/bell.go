package logger

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// rescanInterval makes up for events that were lost, and pollInterval for those that cannot be had.
	rescanInterval = 5 * time.Second
	pollInterval   = 200 * time.Millisecond
)

// bell tells of changes in directories. A node allows few watchers, so all pods share one.
type bell struct {
	// watcher is nil if the node has none to spare.
	watcher *fsnotify.Watcher
	// ears maps a directory to the *ear that listens for it.
	ears     sync.Map
	log      *slog.Logger
	warnOnce sync.Once
}

func newBell(log *slog.Logger) *bell {
	b := &bell{log: log}
	var err error
	if b.watcher, err = fsnotify.NewWatcher(); err != nil {
		b.warn(err)
	}
	return b
}

func (b *bell) warn(err error) {
	b.warnOnce.Do(func() {
		b.log.Warn("cannot watch log files, so polling them; raise the node's fs.inotify limits", "error", err)
	})
}

// run passes on events until close.
func (b *bell) run() {
	for open := b.watcher != nil; open; {
		var event fsnotify.Event
		select {
		case event, open = <-b.watcher.Events:
			for _, dir := range []string{filepath.Dir(event.Name), event.Name} {
				if e, ok := b.ears.Load(dir); ok {
					e.(*ear).ring()
				}
			}
		case _, open = <-b.watcher.Errors: // Events may have been lost.
			for _, e := range b.ears.Range {
				e.(*ear).ring()
			}
		}
	}
}

func (b *bell) close() {
	if b.watcher != nil {
		_ = b.watcher.Close() // Nothing more is wanted of it.
	}
}

// ear waits for changes, for one goroutine. No two listen for the same directory.
type ear struct {
	bell *bell
	rung chan struct{}
	dirs []string
}

func (b *bell) newEar() *ear { return &ear{bell: b, rung: make(chan struct{}, 1)} }

func (e *ear) ring() {
	select {
	case e.rung <- struct{}{}:
	default:
	}
}

// await returns when it is worth looking at the directories again, and if asked, soon at the latest.
func (e *ear) await(ctx context.Context, dirs []string, soon bool) {
	soon = soon || e.bell.watcher == nil
	for _, dir := range dirs {
		if e.bell.watcher == nil || slices.Contains(e.dirs, dir) {
			continue
		}
		e.bell.ears.Store(dir, e)
		if err := e.bell.watcher.Add(dir); err == nil {
			e.dirs = append(e.dirs, dir)
			e.ring() // It may have changed since the caller looked.
		} else if e.bell.ears.Delete(dir); !errors.Is(err, fs.ErrNotExist) {
			e.bell.warn(err)
			soon = true
		}
	}
	limit := rescanInterval
	if soon {
		limit = pollInterval
	}
	select {
	case <-e.rung:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}

// cover stops the events until the next await.
func (e *ear) cover() {
	for _, dir := range e.dirs {
		e.bell.ears.Delete(dir)
		_ = e.bell.watcher.Remove(dir) // The watch of a directory goes with it.
	}
	e.dirs = nil
}
