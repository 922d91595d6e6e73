package spec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/filewatch"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
)

// quiet lets a checkout, or an editor's "save all", count as one change.
const quiet = 200 * time.Millisecond

// watch applies the specs whenever they or their files change. Only a failure to watch ends it.
func watch(ctx context.Context, call *command.Call) error {
	dir, err := load(call)
	if err != nil {
		return err
	}
	w := watching{call: call}
	for paths := watchedPaths(call, dir); err == nil; {
		paths, err = w.follow(ctx, paths)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type watching struct {
	call *command.Call
	// handled is a digest of the specs that were last applied, or found faulty.
	handled string
}

// follow watches the paths until the specs name others, which it returns.
func (w *watching) follow(ctx context.Context, paths []string) ([]string, error) {
	ignore := func(path string) bool { return filepath.Base(path) == ".git" }
	watcher, err := filewatch.New(filewatch.Options{Quiet: quiet, Ignore: ignore}, paths...)
	if err != nil {
		return nil, err
	}
	defer watcher.Close()
	for {
		dir, err := load(w.call)
		if err == nil {
			if now := watchedPaths(w.call, dir); !slices.Equal(now, paths) {
				return now, nil
			}
			err = w.apply(ctx, dir)
		}
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(w.call.Err, "Error:", w.call.Explain(err))
			fmt.Fprintln(w.call.Out, "Watching for a correction...")
		}
		if err := watcher.Next(ctx); err != nil {
			return nil, err
		}
	}
}

// apply says nothing if the files that changed make no difference to the specs.
func (w *watching) apply(ctx context.Context, dir *specdir.Dir) error {
	code, err := resolve(ctx, dir)
	if err != nil {
		return err
	}
	digest, faulty := digestOf(dir), dir.Problems.Err() != nil
	if digest == w.handled {
		return nil
	}
	err = converge(ctx, inNamespace(w.call, w.call.Namespace), dir, code)
	if w.handled = digest; err == nil {
		fmt.Fprintln(w.call.Out, "Watching for changes...")
	} else if !faulty {
		w.handled = "" // The cause may pass, so any save is worth another try.
	}
	return err
}

func digestOf(dir *specdir.Dir) string {
	digest := sha256.New()
	parts := []any{dir.Deployment, dir.Problems}
	for _, declared := range dir.Resources {
		parts = append(parts, declared.Object)
	}
	_ = json.NewEncoder(digest).Encode(parts) // They all encode, and a hash takes any write.
	return string(digest.Sum(nil))
}

// watchedPaths are the spec directory, and the nearest file or directory that holds all that each glob could match.
func watchedPaths(call *command.Call, dir *specdir.Dir) []string {
	paths := []string{dir.Path, cmp.Or(call.Flags.String("specignore"), dir.Path)}
	for _, upload := range dir.Uploads {
		for _, path := range dir.Globs(upload) {
			for _, err := os.Lstat(path); err != nil && strings.ContainsAny(path, `*?[\`); _, err = os.Lstat(path) {
				path = filepath.Dir(path)
			}
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// inNamespace returns a call to the same server that has given no warning yet.
func inNamespace(call *command.Call, namespace string) *command.Call {
	fresh := command.NewCall(call.Host, call.Flags)
	fresh.Server, fresh.Namespace = call.Server, namespace
	return fresh
}
