package sqlite

import (
	"context"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Watch implements [store.Backend].
func (s *Store) Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error) {
	wanted := filter{namespace: namespace}
	var err error
	if wanted.labels, wanted.fields, err = store.WatchSelectors(options); err != nil {
		return nil, err
	}
	var present []types.Object
	var version int64
	if options.ResourceVersion == "" || options.ResourceVersion == "0" {
		present, version, err = s.list(ctx, kind, wanted)
	} else {
		version, err = s.resumePoint(kind, options.ResourceVersion)
	}
	if err != nil {
		return nil, err
	}
	return store.Stream(ctx, func(ctx context.Context, send func(watch.Event) bool) {
		for _, object := range present {
			if !send(watch.Event{Type: watch.Added, Object: object}) {
				return
			}
		}
		if failure := s.follow(ctx, kind, wanted, version, send); failure != nil {
			send(watch.Event{Type: watch.Error, Object: &failure.ErrStatus})
		}
	}), nil
}

func (s *Store) resumePoint(kind kinds.Kind, text string) (int64, error) {
	version, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, store.BadRequestf("resourceVersion: %q did not come from this store", text)
	}
	// A list can see a write that is committed and about to enter the history.
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, _, tooOld := s.history.after(kind, version); tooOld != nil || version > s.history.latestVersion() {
		return 0, expired(version)
	}
	return version, nil
}

// follow sends the changes after a version until the watch is stopped or fails.
func (s *Store) follow(ctx context.Context, kind kinds.Kind, wanted filter, version int64, send func(watch.Event) bool) *apierrors.StatusError {
	for {
		changes, more, tooOld := s.history.after(kind, version)
		if tooOld != nil {
			return tooOld
		}
		for _, c := range changes {
			version = c.version
			seenAs := wanted.sees(c)
			if seenAs == "" {
				continue
			}
			object, err := decode(kind, c.json)
			if err != nil {
				return apierrors.NewInternalError(err)
			}
			if !send(watch.Event{Type: seenAs, Object: object}) {
				return nil
			}
		}
		select {
		case <-more:
		case <-ctx.Done():
			return nil
		}
	}
}

// sees says what a change looks like through the filter: an object that stops passing is deleted.
func (f filter) sees(c change) watch.EventType {
	switch before, after := f.passes(c.before), f.passes(c.after); {
	case before && after:
		return watch.Modified
	case after:
		return watch.Added
	case before:
		return watch.Deleted
	}
	return ""
}
