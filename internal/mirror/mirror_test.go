package mirror

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// counting counts the status writes that reach a backend.
type counting struct {
	store.Backend
	statuses int
}

func (c *counting) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	c.statuses++
	return c.Backend.UpdateStatus(ctx, kind, object)
}

// withFunction returns a mirror of a store that holds one function.
func withFunction(t *testing.T) (*Mirror, *counting, *types.Function) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	backend := &counting{Backend: db}
	m := New(client.Over(backend), slog.New(slog.DiscardHandler))
	fn, err := m.client.Functions("").Create(t.Context(), &types.Function{ObjectMeta: metav1.ObjectMeta{Name: "hello"}})
	testkit.Must(t, err)
	return m, backend, fn
}

func TestAwaitReturnsOnlyOnceTheRoleHasApplied(t *testing.T) {
	m, _, fn := withFunction(t)
	ctx, functions, view := t.Context(), m.client.Functions(""), m.View()
	var applied atomic.Pointer[types.Function]
	Follow(view, func(_ Key, fn *types.Function) { applied.Store(fn) })
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	t.Cleanup(running.Wait)

	gone := Change{Kind: "Function", Namespace: "default", Name: "hello"}
	second := gone
	second.UID, second.Generation = fn.UID, 2
	testkit.Must(t, view.AwaitFilled(ctx))
	over, cancel := context.WithCancel(ctx)
	cancel()
	for _, change := range []Change{second, gone} {
		if err := view.Await(over, change); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v has not happened, yet Await returned %v", change, err)
		}
	}

	fn.Spec.Concurrency = 7
	_, err := functions.Update(ctx, fn)
	testkit.Must(t, err)
	testkit.Must(t, view.Await(ctx, second))
	if got := applied.Load().Spec.Concurrency; got != 7 {
		t.Errorf("after the update, the role has concurrency %d", got)
	}
	testkit.Must(t, functions.Delete(ctx, "hello", metav1.Preconditions{}))
	testkit.Must(t, view.Await(ctx, gone))
	if got := applied.Load(); got != nil {
		t.Errorf("after the deletion, the role has %v", got)
	}
}

func TestRolesShareWhatIsDerivedAndWaitForIt(t *testing.T) {
	m, _, fn := withFunction(t)
	count := func(view *View) *atomic.Int32 {
		var states atomic.Int32
		Follow(view, func(Key, *types.Function) { states.Add(1) })
		return &states
	}
	first, second := m.View(), m.View()
	states := Derive(first, count)
	if Derive(second, count) != states {
		t.Error("the second role got a value of its own")
	}
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(t.Context()) })
	t.Cleanup(running.Wait)

	testkit.Must(t, second.AwaitFilled(t.Context()))
	testkit.Same(t, "states once filled", states.Load(), int32(1))
	testkit.Must(t, m.client.Functions("").Delete(t.Context(), fn.Name, metav1.Preconditions{}))
	testkit.Must(t, second.Await(t.Context(), Change{Kind: "Function", Namespace: fn.Namespace, Name: fn.Name}))
	testkit.Same(t, "states after the deletion", states.Load(), int32(2))
}

// Each write brings another review, so a status that never read back as written would loop for ever.
func TestReporterWritesOneOpinionOnce(t *testing.T) {
	m, backend, fn := withFunction(t)
	reporter := NewReporter(m, func(Key) *Assessment[*types.Function] {
		return &Assessment[*types.Function]{Object: fn, Conditions: Ignored{"tool": true, "env": true, "state": false}.After(
			Condition(types.ConditionReady, &Problem{types.ReasonLoadFailed, "not UTF-8: \xff"}))}
	})
	for range 2 {
		testkit.Must(t, reporter.report(t.Context(), Key{Namespace: "default", Name: "hello"}))
		var err error
		fn, err = m.client.Functions("").Get(t.Context(), "hello")
		testkit.Must(t, err)
	}
	const ignored = "stored, but without effect on this platform: spec.env, spec.tool"
	if s := fn.Status; backend.statuses != 1 || s.ObservedGeneration != 1 || len(s.Conditions) != 2 || s.Conditions[1].Message != ignored {
		t.Errorf("got %+v after %d writes", s, backend.statuses)
	}
}
