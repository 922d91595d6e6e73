// Package reload follows small files that are replaced while the program runs, such as tokens and certificates.
//
// It reads them again and again. Notices of changes would be cheaper, but miss the links that
// Kubernetes and certbot swap, and files on a network.
package reload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"
)

const interval = 500 * time.Millisecond

// Files are files that belong together.
type Files struct {
	paths []string
	apply func(contents [][]byte) error
	// judged is the last state that was applied or refused, and seen the one of the last look.
	judged, seen state
}

type state struct {
	contents [][]byte
	err      error
}

func (s state) equal(other state) bool {
	return slices.EqualFunc(s.contents, other.contents, bytes.Equal) && fmt.Sprint(s.err) == fmt.Sprint(other.err)
}

// Load reads the files, and passes their contents to apply, which must change nothing if it fails.
func Load(apply func(contents [][]byte) error, paths ...string) (*Files, error) {
	f := &Files{paths: paths, apply: apply}
	f.seen = f.read()
	return f, f.judge()
}

func (f *Files) read() (s state) {
	for i, path := range f.paths {
		if f.seen.contents != nil && isStream(path) {
			s.contents = append(s.contents, f.seen.contents[i])
			continue
		}
		content, err := os.ReadFile(path)
		s.contents, s.err = append(s.contents, content), errors.Join(s.err, err)
	}
	return s
}

// isStream reports whether a path is a pipe or a terminal, of which a second reading could wait for ever.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeCharDevice) != 0
}

func (f *Files) judge() error {
	if f.judged = f.seen; f.seen.err != nil {
		return f.seen.err
	}
	if err := f.apply(f.seen.contents); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(f.paths, " and "), err)
	}
	return nil
}

// Follow applies the changes to each set of files until ctx ends.
func Follow(ctx context.Context, log *slog.Logger, sets ...*Files) {
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			for _, files := range sets {
				files.look(log)
			}
		case <-ctx.Done():
			return
		}
	}
}

// look takes a change only when it sees it for the second time: half of a token is a token too.
func (f *Files) look(log *slog.Logger) {
	before := f.seen
	if f.seen = f.read(); !f.seen.equal(before) || f.seen.equal(f.judged) {
		return
	}
	if err := f.judge(); err != nil {
		log.Warn("cannot reload; what was read before stays in use", "error", err)
	} else {
		log.Info("reloaded", "file", f.paths[0])
	}
}
