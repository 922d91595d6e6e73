// Package filewatch tells when files have been saved.
package filewatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	defaultQuiet = 20 * time.Millisecond
	// patience is how long an editor gets to fill a file that it has emptied, or to put back one that it has moved away.
	patience = 250 * time.Millisecond
	// longestDelay keeps a file that is written without pause from hiding all other changes.
	longestDelay = 2 * time.Second
)

// Options adjust a Watcher.
type Options struct {
	// Quiet is how long nothing must change for a save to count as complete. Zero means 20 ms.
	Quiet time.Duration
	// Ignore says whether to disregard something in a watched directory, and all below it. The path starts with that of
	// the directory as New got it, and may no longer exist. It is called from another goroutine. Nil ignores nothing.
	Ignore func(path string) bool
}

// A Watcher watches files and trees. It follows symbolic links, and paths may come and go.
type Watcher struct {
	quiet   time.Duration
	scope   *scope
	changed chan struct{}
	ended   chan struct{}
	err     error // set before ended is closed
}

// New starts to watch the paths, which need not exist. Read them after it returns, and no change is missed.
func New(options Options, paths ...string) (*Watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, explain(err)
	}
	w := &Watcher{quiet: options.Quiet, changed: make(chan struct{}, 1), ended: make(chan struct{})}
	if w.quiet == 0 {
		w.quiet = defaultQuiet
	}
	if w.scope, err = newScope(notifier, paths, options.Ignore); err != nil {
		_ = notifier.Close()
		return nil, err
	}
	go func() {
		defer close(w.ended)
		w.err = w.run(notifier)
	}()
	return w, nil
}

// Next waits until something has changed since it last returned. However many saves came meanwhile, they count as one.
// An error is the context's, or says why watching has ended.
func (w *Watcher) Next(ctx context.Context) error {
	select {
	case <-w.changed:
		return nil
	case <-w.ended:
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends the watching.
func (w *Watcher) Close() {
	_ = w.scope.notifier.Close()
	<-w.ended
}

// A burst is the events of one save.
type burst struct {
	began   time.Time
	last    string // the file of the last event
	reshape bool   // whether directories or links may have changed
	waited  bool   // whether the editor has had its extra time
}

func (w *Watcher) run(notifier *fsnotify.Watcher) error {
	var current burst
	settled := time.NewTimer(0)
	settled.Stop()
	note := func(path string, reshape bool) {
		if current.began.IsZero() {
			current.began = time.Now()
		}
		current.last, current.reshape, current.waited = path, current.reshape || reshape, false
		settled.Reset(min(w.quiet, time.Until(current.began.Add(w.quiet+longestDelay))))
	}
	for {
		select {
		case event, open := <-notifier.Events:
			if !open {
				return fsnotify.ErrClosed
			}
			if w.scope.covers(event.Name) {
				note(event.Name, event.Op != fsnotify.Write)
			}
		case _, open := <-notifier.Errors:
			if !open {
				return fsnotify.ErrClosed
			}
			// Events were lost, as when the kernel's queue overflows, so anything may have changed.
			note("", true)
		case <-settled.C:
			if !current.waited && time.Since(current.began) < longestDelay && halfSaved(current.last) {
				current.waited = true
				settled.Reset(patience)
				continue
			}
			if current.reshape {
				if err := w.scope.refresh(); err != nil {
					return err
				}
			}
			current = burst{}
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}

// halfSaved reports whether a file looks as it does in the middle of a save: gone, or empty.
func halfSaved(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular() && info.Size() == 0
}

// explain adds the remedy to the errors that the system's limits cause, whose own words mislead.
func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return errors.New("cannot watch for changes: the system's limit on watched directories is reached; " +
			"watch fewer, or raise it with `sudo sysctl fs.inotify.max_user_watches=524288`")
	case errors.Is(err, syscall.EMFILE):
		return errors.New("cannot watch for changes: too many watchers or open files; " +
			"close other programs that watch files, or raise `ulimit -n` and, on Linux, the sysctl fs.inotify.max_user_instances")
	}
	return fmt.Errorf("cannot watch for changes: %w", err)
}
