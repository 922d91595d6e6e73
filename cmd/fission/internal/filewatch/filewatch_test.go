package filewatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("text"), 0o600))
}

// start watches a path with a quiet period long enough for each step of a test to be one burst.
func start(t *testing.T, path string) (noticed func(step string)) {
	t.Helper()
	w, err := New(Options{Quiet: 100 * time.Millisecond}, path)
	must(t, err)
	t.Cleanup(w.Close)
	return func(step string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		if err := w.Next(ctx); err != nil {
			t.Fatalf("%s: %v", step, err)
		}
	}
}

func TestFileIsFollowedThroughRenamesAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "real/f")
	write(t, "other/f")
	must(t, os.Symlink("real/f", "link"))
	noticed := start(t, "link")

	for range 2 {
		write(t, "real/f.tmp")
		must(t, os.Rename("real/f.tmp", "real/f"))
		noticed("save by rename")
	}
	write(t, "real/f")
	noticed("save in place")
	must(t, os.Remove("link"))
	must(t, os.Symlink("other/f", "link"))
	noticed("new target")
	write(t, "other/f")
	noticed("save of the new target")
}

func TestDirectoriesComeMoveAndGo(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "up/root/f")
	must(t, os.Symlink(".", "up/root/circle"))
	noticed := start(t, "up/root")

	write(t, "up/root/a/b/f")
	noticed("new directories")
	must(t, os.Rename("up/root/a", "up/root/c"))
	noticed("move")
	write(t, "up/root/c/b/d/f")
	noticed("new directory in a moved one")
	write(t, "up/root/c/b/d/f")
	noticed("save in it")
	must(t, os.RemoveAll("up"))
	noticed("removal of the root's parent")
	write(t, "up/root/f")
	noticed("new root")
	write(t, "up/root/f")
	noticed("save in the new root")
}

func TestScopeLeavesOutNeighboursAndWhatIsIgnored(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(dir)
	write(t, "root/skip/deep/f")
	write(t, "root/keep/f")
	notifier, err := fsnotify.NewWatcher()
	must(t, err)
	defer func() { must(t, notifier.Close()) }()
	s, err := newScope(notifier, []string{"root", "file"}, func(path string) bool { return path == "root/skip" })
	must(t, err)

	for path, want := range map[string]bool{
		"root": true, "root/new": true, "root/keep/f": true, "file": true,
		"neighbour": false, "root/skip": false, "root/skip/deep/f": false,
	} {
		if got := s.covers(filepath.Join(dir, path)); got != want {
			t.Errorf("covers(%s) = %v", path, got)
		}
	}
	if watches := notifier.WatchList(); len(watches) != 3 {
		t.Errorf("watching %v", watches)
	}
}

func TestLostEventsCountAsAChange(t *testing.T) {
	w, err := New(Options{}, filepath.Join(t.TempDir(), "f"))
	must(t, err)
	w.scope.notifier.Errors <- fsnotify.ErrEventOverflow
	must(t, w.Next(t.Context()))
	w.Close()
	if err := w.Next(t.Context()); !errors.Is(err, fsnotify.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestLimitNamesItsSetting(t *testing.T) {
	if err := explain(fmt.Errorf("add: %w", syscall.ENOSPC)); !strings.Contains(err.Error(), "max_user_watches") {
		t.Error(err)
	}
}
