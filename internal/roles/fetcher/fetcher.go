// Package fetcher puts a function's code and configuration where an empty runtime reads them, and
// asks the runtime to load it.
package fetcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/runner"
)

// closeDelay lets the first call reach the runtime before the news that the fetcher has hung up,
// which Node.js takes a millisecond to deal with.
const closeDelay = 20 * time.Millisecond

var errUsed = errors.New("this instance has already been specialized")

type fetcher struct {
	site runner.Site
	used atomic.Bool
}

// New returns the fetcher of one runtime.
func New(site runner.Site) runner.Fetcher { return &fetcher{site: site} }

func (f *fetcher) Specialize(ctx context.Context, s runner.Specialization) error {
	if f.used.Swap(true) {
		return errUsed
	}
	defer func() { time.AfterFunc(closeDelay, func() { f.site.Runtime.Close() }) }()
	code := filepath.Join(runner.CodeDir, runner.CodeName(s.Load.EnvVersion))
	s.Load.FilePath = filepath.Join(f.site.RuntimeRoot, code)
	if err := errors.Join(f.writeFiles(runner.SecretsDir, s.Secrets), f.writeFiles(runner.ConfigsDir, s.Configs)); err != nil {
		return err
	}
	if err := placeCode(ctx, s, filepath.Join(f.site.Root, code)); err != nil {
		return err
	}
	began := time.Now()
	err := load(ctx, f.site.Runtime, s.Load)
	s.NoteLoad(time.Since(began))
	return err
}

// placeCode writes the code at its path. The runtime does not look there before it is asked to load.
func placeCode(ctx context.Context, s runner.Specialization, path string) error {
	if s.Deployment.Empty() {
		return nil
	}
	if err := archive.Obtain(ctx, s.Deployment, path, s.KeepArchive); err != nil {
		return err
	}
	_, err := archive.Unwrap(path, s.Load.FunctionName)
	return err
}

// writeFiles lets anyone read them: in a pod, the runtime may be of any user.
func (f *fetcher) writeFiles(dir string, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(filepath.Join(f.site.Root, dir))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // Nothing is written through this handle itself.
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, content, 0o444)); err != nil {
			return fmt.Errorf("cannot write /%s/%s: %w", dir, name, err)
		}
	}
	return nil
}
