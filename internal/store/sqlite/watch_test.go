package sqlite

import (
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestWatchStartedAmidWritesSeesEachOnce(t *testing.T) {
	s := mustOpen(t, filepath.Join(t.TempDir(), "resources.db"))
	const writes = 20
	var writers errgroup.Group
	for i := range writes {
		writers.Go(func() error {
			_, err := routes(s).Create(t.Context(), route(fmt.Sprint("route-", i), fmt.Sprint("/", i)))
			return err
		})
	}
	w, err := routes(s).Watch(t.Context(), metav1.ListOptions{})
	testkit.Must(t, err)
	testkit.Must(t, writers.Wait())
	create(t, s, route("the-last", "/last"))

	var names []string
	seen := map[string]bool{}
	for event := range w.ResultChan() {
		name := event.Object.(*types.HTTPTrigger).Name
		if name == "the-last" {
			break
		}
		names, seen[name] = append(names, name), true
	}
	if len(names) != writes || len(seen) != writes {
		t.Errorf("got %v, want each of %d routes once", names, writes)
	}
}

func TestWatchThatFallsBehindExpires(t *testing.T) {
	s := mustOpen(t, filepath.Join(t.TempDir(), "resources.db"))
	first := create(t, s, route("first", "/first"))
	behind, err := routes(s).Watch(t.Context(), metav1.ListOptions{})
	testkit.Must(t, err)
	create(t, s, route("second", "/second"))
	// This stands for megabytes of writes.
	s.history.add(kinds.Of[*types.HTTPTrigger](), change{version: s.history.latestVersion() + 1, json: make([]byte, historySize)})

	testkit.Same(t, "first event", (<-behind.ResultChan()).Type, watch.Added)
	if event := <-behind.ResultChan(); event.Type != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
		t.Fatalf("got event %v, want an error that is IsResourceExpired", event)
	}
	if event, open := <-behind.ResultChan(); open {
		t.Errorf("the watch went on, with %v", event)
	}
	if _, err := s.Watch(t.Context(), kinds.Of[*types.Function](), "", metav1.ListOptions{ResourceVersion: first.ResourceVersion}); err != nil {
		t.Errorf("one kind's writes cost another its history: %v", err)
	}
}

func TestWatchFromAnotherStoresVersion(t *testing.T) {
	s := mustOpen(t, filepath.Join(t.TempDir(), "resources.db"))
	for version, want := range map[string]metav1.StatusReason{"99": metav1.StatusReasonExpired, "abc": metav1.StatusReasonBadRequest} {
		_, err := routes(s).Watch(t.Context(), metav1.ListOptions{ResourceVersion: version})
		testkit.Same(t, "reason for version "+version, apierrors.ReasonForError(err), want)
	}
}
