package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
)

const (
	// maxIdleSize bounds the trees that no instance uses, apart from the latest.
	maxIdleSize = 2 << 30
	// blockSize is the least that a file takes on disk.
	blockSize = 4 << 10
)

// unpacked holds one copy of each stored archive that instances run, or ran not long ago.
type unpacked struct {
	dir string
	// seal takes the right to write from the files, for instances that are given the originals.
	seal         bool
	maxIdleSize  int64
	inBackground func(func(context.Context))

	mu    sync.Mutex
	trees map[treeKey]*tree
	idle  []*tree // The one used longest ago is first.
}

type treeKey struct {
	content string
	keep    bool
}

type tree struct {
	key   treeKey
	path  string
	users int
	// size and err are set before ready is closed.
	ready chan struct{}
	size  int64
	err   error
}

func newUnpacked(dir string, seal bool, inBackground func(func(context.Context))) (*unpacked, error) {
	u := &unpacked{dir: dir, seal: seal, maxIdleSize: maxIdleSize, inBackground: inBackground, trees: map[treeKey]*tree{}}
	return u, os.Mkdir(dir, 0o300) // With no right to list it, a tree can be found only by its random name.
}

// use returns the path of the deployment, which stays until release is called.
func (u *unpacked) use(ctx context.Context, s runner.Specialization) (path string, release func(), err error) {
	key := treeKey{s.Origin, s.KeepArchive}
	if s.Deployment.Checksum.Sum == "" { // What is there may have changed.
		key.content = s.Revision
	}
	u.mu.Lock()
	t := u.trees[key]
	if t == nil {
		// The unpacking is a user too. It outlasts a caller that gives up, so that a later one may be in time.
		t = &tree{key: key, path: filepath.Join(u.dir, rand.Text()), users: 1, ready: make(chan struct{})}
		u.trees[key] = t
		u.inBackground(func(ctx context.Context) { u.fill(ctx, t, s) })
	}
	t.users++
	u.idle = slices.DeleteFunc(u.idle, func(other *tree) bool { return other == t })
	u.mu.Unlock()

	select {
	case <-t.ready:
		err = t.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		u.release(t)
		return "", nil, err
	}
	return t.path, func() { u.release(t) }, nil
}

func (u *unpacked) fill(ctx context.Context, t *tree, s runner.Specialization) {
	defer u.release(t)
	defer close(t.ready)
	if t.err = archive.Obtain(ctx, s.Deployment, t.path, s.KeepArchive); t.err == nil {
		t.size, t.err = u.finish(t.path)
	}
	if t.err != nil {
		if failure, local := errors.AsType[*fs.PathError](t.err); local && sandbox.Holds(u.dir, failure.Path) {
			t.err = fmt.Errorf("cannot unpack the package in the data directory: %w", failure.Err)
		}
		_ = datadir.RemoveTree(t.path) // The next start of the bundle removes what is left.
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.trees, t.key)
	}
}

// finish seals a tree if need be, and returns its size.
func (u *unpacked) finish(root string) (size int64, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += max(info.Size(), blockSize); u.seal && entry.Type() != fs.ModeSymlink {
			return os.Chmod(path, info.Mode()&^0o222)
		}
		return nil
	})
	return size, err
}

func (u *unpacked) release(t *tree) {
	for _, evicted := range u.noteRelease(t) {
		_ = datadir.RemoveTree(evicted.path) // The next start of the bundle removes what is left.
	}
}

func (u *unpacked) noteRelease(t *tree) (evicted []*tree) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if t.users--; t.users > 0 || u.trees[t.key] != t {
		return nil
	}
	var size int64
	for _, other := range u.idle {
		size += other.size
	}
	for u.idle = append(u.idle, t); size > u.maxIdleSize; u.idle = u.idle[1:] {
		oldest := u.idle[0]
		delete(u.trees, oldest.key)
		size, evicted = size-oldest.size, append(evicted, oldest)
	}
	return evicted
}
