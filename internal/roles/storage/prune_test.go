package storage

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestOnlyWhatNoPackageNamesIsPrunedOrDeleted(t *testing.T) {
	f := start(t)
	f.createPackage("default", "built", f.put("source"), f.put("deployment"))
	f.createPackage("team", "others", outside("https://a.example/x.zip", strings.ToUpper(f.put("outside").Checksum.Sum)),
		outside("http://storagesvc/v1/archive?id="+f.put("fission").Checksum.Sum, ""))
	f.put("orphan")
	testkit.Must(t, errors.Join(f.sweepAfter(0), f.sweepAfter(grace-time.Second)))
	f.wantStored("source", "deployment", "outside", "fission", "orphan")
	testkit.Must(t, f.sweepAfter(time.Second))
	f.wantStored("source", "deployment", "outside", "fission")

	wantText(t, f.archives.Delete(t.Context(), sumOf("source")), "is used by package default/built")
	f.deletePackage("built")
	testkit.Must(t, errors.Join(f.archives.Delete(t.Context(), sumOf("source")), f.sweepAfter(grace)))
	f.wantStored("deployment", "outside", "fission")
	testkit.Must(t, f.sweepAfter(grace))
	f.wantStored("outside", "fission")
}

func TestEachUseStartsTheGracePeriodAfresh(t *testing.T) {
	for name, use := range map[string]func(*fixture, types.Archive){
		"an upload":  func(f *fixture, _ types.Archive) { f.put("code") },
		"a download": func(f *fixture, code types.Archive) { wantText(f.t, f.fetch(code), "code") },
		"a restart":  func(f *fixture, _ types.Archive) { f.restart() },
		"a question": func(f *fixture, code types.Archive) {
			kept, err := f.archives.Keep(f.t.Context(), code.Checksum.Sum)
			testkit.Must(f.t, err)
			testkit.Same(f.t, "the answer", kept, true)
		},
		"a time when a namespace could not be read": func(f *fixture, _ types.Archive) {
			f.backend.forbidding.Store(true)
			defer f.backend.forbidding.Store(false)
			wantText(f.t, f.sweepAfter(0), "team is forbidden")
		},
		"a package that came and went between sweeps": func(f *fixture, code types.Archive) {
			view := f.config.Mirror.View()
			mirror.Follow(view, func(mirror.Key, *types.Package) {}) // It is told after the role is.
			ctx, stop := context.WithCancel(f.t.Context())
			defer stop()
			go func() { _ = f.config.Mirror.Run(ctx) }()
			f.createPackage("default", "brief", code, types.Archive{})
			pkg, err := f.config.Client.Packages("default").Get(ctx, "brief")
			testkit.Must(f.t, err)
			testkit.Must(f.t, view.Await(ctx, mirror.Change{Kind: "Package", Namespace: "default", Name: "brief", UID: pkg.UID}))
			f.deletePackage("brief")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			code := f.put("code")
			testkit.Must(t, f.sweepAfter(0))
			use(f, code)
			testkit.Must(t, f.sweepAfter(grace))
			f.wantStored("code")
			testkit.Must(t, f.sweepAfter(grace))
			f.wantStored()
		})
	}
}

func TestNothingIsRemovedOnAnIncompleteView(t *testing.T) {
	f := start(t)
	f.createPackage("team", "hidden", f.put("code"), types.Archive{})
	f.backend.forbidding.Store(true)
	f.noteSweep(errors.Join(f.sweepAfter(0), f.sweepAfter(grace)))
	wantText(t, f.archives.Delete(t.Context(), sumOf("code")), "cannot tell which archives are in use")
	f.wantStored("code")
	wantText(t, f.client.Check(t.Context()).Detail, "pruning was put off: cannot tell which archives are in use: team is forbidden")
}

// slowShelf does not return from a Put until it is told to.
type slowShelf struct {
	shelf.Shelf
	reached, resume chan struct{}
}

func (s slowShelf) Put(ctx context.Context, id string, file *os.File) error {
	err := s.Shelf.Put(ctx, id, file)
	close(s.reached)
	<-s.resume
	return err
}

func TestAnUploadInProgressIsLeftAlone(t *testing.T) {
	f := start(t)
	slow := slowShelf{f.config.Shelf, make(chan struct{}), make(chan struct{})}
	f.config.Shelf = slow
	content, send := io.Pipe()
	done := make(chan error)
	go func() {
		_, err := f.upload(t.Context(), content, 0, "")
		done <- err
	}()
	_, err := io.WriteString(send, "code")
	testkit.Must(t, errors.Join(err, f.sweepAfter(0), f.sweepAfter(grace), send.Close()))
	<-slow.reached
	testkit.Must(t, errors.Join(f.sweepAfter(0), f.sweepAfter(grace)))
	wantText(t, f.archives.Delete(t.Context(), sumOf("code")), "is being uploaded, read or backed up")
	close(slow.resume)
	testkit.Must(t, errors.Join(<-done, f.sweepAfter(grace)))
	f.wantStored("code")
}
