package spec

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/types"
)

// concurrency is how many objects are worked on at once.
const concurrency = 8

// each stops at the first failure, and lets the work that has begun end, so that its outcome is known.
func each[T any](ctx context.Context, items []T, work func(T) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error {
			if stopped.Err() != nil {
				return ctx.Err()
			}
			return work(item)
		})
	}
	return group.Wait()
}

// upload is an archive that has been made of files, and may not be stored yet.
type upload struct {
	*specdir.Upload
	input   archive.Input
	archive types.Archive
	failure error
}

// uploads are by the URLs that they have once stored.
type uploads map[string]*upload

// resolve does the checks that need no platform, and puts into each package the archives that it names.
func resolve(ctx context.Context, dir *specdir.Dir) (uploads, error) {
	dir.CheckRoutes()
	var all []*upload
	for _, declared := range dir.UsedUploads() {
		if files := dir.Match(declared); len(files.Paths) > 0 {
			all = append(all, &upload{Upload: declared, input: archive.Input{Paths: files.Paths, Verbatim: files.Lone, Excluded: files.Excluded}})
		}
	}
	err := each(ctx, all, func(u *upload) error {
		u.archive, u.failure = archive.Preview(ctx, u.input)
		return ctx.Err()
	})
	byName, byURL := map[string]*upload{}, uploads{}
	for _, u := range all {
		if u.failure != nil {
			dir.Problems.Errorf(u.At("include"), "archive %q: %v", u.Name, u.failure)
		} else if byName[u.Name] = u; u.archive.URL != "" {
			byURL[u.archive.URL] = u
		}
	}
	for _, declared := range dir.Resources {
		for _, slot := range specdir.Slots(declared.Object) {
			if name, refers := specdir.UploadIn(slot.Archive); refers && byName[name] != nil {
				*slot.Archive = byName[name].archive
			} else if _, _, err := depot.Locate(*slot.Archive); !refers && slot.URL != "" && err != nil {
				dir.Problems.Errorf(declared.At("spec."+slot.Name+".url"), "%s: %v; for local files, write archive://NAME", declared.Key, err)
			}
		}
	}
	return byURL, err
}

// supply stores the archives that an object needs, each once.
func (u uploads) supply(ctx context.Context, store archive.Store, object types.Object) error {
	for _, slot := range specdir.Slots(object) {
		if needed := u[slot.URL]; needed != nil {
			if err := store.Supply(ctx, needed.input, needed.archive); err != nil {
				return fmt.Errorf("%s: cannot upload archive %q: %w", needed.Position, needed.Name, err)
			}
			delete(u, slot.URL)
		}
	}
	return nil
}
