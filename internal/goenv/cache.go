package goenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// useCache puts Go's caches where they are kept. Go makes them safe to share, but builds that found
// them empty would each compile the standard library. So the first holds up the others until release.
func (b *build) useCache() (release func(), err error) {
	root := b.getenv("FISSION_BUILD_CACHE")
	if root == "" {
		return func() {}, nil
	}
	compiled := filepath.Join(root, "go-build")
	b.variables = append(b.variables, "GOCACHE="+compiled, "GOPATH="+filepath.Join(root, "go"), "GOMODCACHE="+filepath.Join(root, "go", "pkg", "mod"))
	if release, err = b.lock(root); err != nil {
		return nil, err
	}
	// An image has the standard library compiled already, on its read-only root.
	if seed := b.getenv("FISSION_GO_CACHE_SEED"); exists(compiled) || seed != "" && copyWhole(seed, compiled) == nil {
		release()
	} else {
		fmt.Fprintln(b.log, "The cache is empty, so this build compiles the standard library. The next will be quicker.")
	}
	return release, nil
}

// lock returns a function that may be called more than once.
func (b *build) lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	held, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if errors.Is(syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		fmt.Fprintln(b.log, "Waiting for another build to prepare the cache.")
		_ = syscall.Flock(int(held.Fd()), syscall.LOCK_EX) // Without the lock, a build is only slower.
	}
	return func() { _ = held.Close() }, nil
}

// copyWhole leaves no half-written entry in a cache, even if the build is killed.
func copyWhole(from, to string) error {
	partial := to + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.CopyFS(partial, os.DirFS(from))); err != nil {
		return err
	}
	return os.Rename(partial, to)
}
