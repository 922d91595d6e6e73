package process

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// shelf is an unpacked, with a storage role whose archives hold their own names.
type shelf struct {
	*unpacked
	storage   string
	chores    sync.WaitGroup
	downloads atomic.Int32
}

func newShelf(t *testing.T, before func(http.ResponseWriter) (proceed bool)) *shelf {
	s := &shelf{}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.downloads.Add(1); before(w) {
			fmt.Fprint(w, r.URL.Path)
		}
	}))
	dir := filepath.Join(t.TempDir(), "unpacked")
	t.Cleanup(func() {
		storage.Close()
		testkit.Must(t, datadir.RemoveTree(dir))
	})
	var err error
	s.unpacked, err = newUnpacked(dir, true, func(chore func(context.Context)) { s.chores.Go(func() { chore(t.Context()) }) })
	testkit.Must(t, err)
	s.storage = storage.URL
	return s
}

func (s *shelf) take(ctx context.Context, name string) (string, func(), error) {
	return s.use(ctx, runner.Specialization{Revision: name, Deployment: types.Archive{URL: s.storage + "/" + name}})
}

func TestAnArchiveIsUnpackedOnceForAll(t *testing.T) {
	opened := make(chan struct{})
	s := newShelf(t, func(http.ResponseWriter) bool { <-opened; return true })
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := s.take(gone, "a"); err == nil {
		t.Error("a caller that has given up got the tree")
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			path, _, err := s.take(t.Context(), "a")
			if info, _ := os.Stat(path); err != nil || info.Size() != 2 || info.Mode()&0o222 != 0 {
				t.Errorf("got %v and error %v, want a file that cannot be written", info, err)
			}
		})
	}
	close(opened)
	callers.Wait()
	testkit.Same(t, "downloads", s.downloads.Load(), 1)
}

func TestAFailureIsNotKept(t *testing.T) {
	var failed atomic.Bool
	s := newShelf(t, func(w http.ResponseWriter) bool {
		if !failed.Swap(true) {
			http.Error(w, "not yet", http.StatusNotFound)
			return false
		}
		return true
	})
	_, _, err := s.take(t.Context(), "a")
	testkit.Same(t, "the first error", fmt.Sprint(err), "not yet")
	_, _, err = s.take(t.Context(), "a")
	testkit.Must(t, err)
}

func TestIdleTreesMakeRoomOldestFirst(t *testing.T) {
	s := newShelf(t, func(http.ResponseWriter) bool { return true })
	s.maxIdleSize = blockSize
	paths := map[string]string{}
	for _, name := range []string{"busy", "a", "b", "a", "c"} {
		path, release, err := s.take(t.Context(), name)
		testkit.Must(t, err)
		if s.chores.Wait(); name != "busy" {
			release()
		}
		paths[name] = path
	}
	kept := map[string]bool{}
	for name, path := range paths {
		_, err := os.Stat(path)
		kept[name] = err == nil
	}
	testkit.Same(t, "kept", kept, map[string]bool{"busy": true, "a": true, "b": false, "c": true})
}
