package timer

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// world is a real store with one trigger, and timers whose time passes only when the test says so.
// It begins at midnight on 1 January 2000, UTC.
type world struct {
	t        *testing.T
	store    store.Backend
	triggers client.Collection[*types.TimeTrigger]
	// stepped is how far the system's clock has jumped.
	stepped atomic.Int64

	mu sync.Mutex
	// The function takes duration, and attempts end with verdict.
	duration time.Duration
	verdict  delivery.Verdict
	calls    []delivery.Call
	// runs has "DUE" for each call that reached the function on time, and "DUE@START" for a late one.
	runs []string
}

func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
		testkit.Must(t, err)
		t.Cleanup(func() { testkit.Must(t, db.Close()) })
		test(&world{t: t, store: db, triggers: client.Over(db).TimeTriggers("default"), verdict: delivery.Succeeded})
	})
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.stepped.Load())) }

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) stepClock(d time.Duration) { w.stepped.Add(int64(d)) }

func (w *world) answer(verdict delivery.Verdict, after time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.verdict, w.duration = verdict, after
}

func (w *world) attempt(ctx context.Context, call delivery.Call) (outcome delivery.Outcome) {
	if ctx.Err() != nil {
		return outcome
	}
	w.mu.Lock()
	verdict, duration := w.verdict, w.duration
	if w.calls = append(w.calls, call); verdict != delivery.Unreached {
		run, start := call.Header.Get(headerScheduledTime), stamp(w.now())
		if run != start {
			run += "@" + start
		}
		w.runs = append(w.runs, strings.NewReplacer("2000-01-01T", "", "Z", "").Replace(run))
	}
	w.mu.Unlock()
	time.Sleep(duration)
	if outcome.Verdict = verdict; verdict != delivery.Succeeded {
		outcome.Err = errors.New("it went wrong")
	}
	return outcome
}

func (w *world) create(spec types.TimeTriggerSpec) {
	spec.FunctionReference.Name = "job"
	_, err := w.triggers.Create(w.t.Context(), &types.TimeTrigger{ObjectMeta: metav1.ObjectMeta{Name: "tick"}, Spec: spec})
	testkit.Must(w.t, err)
	synctest.Wait()
}

func (w *world) trigger() *types.TimeTrigger {
	trigger, err := w.triggers.Get(w.t.Context(), "tick")
	testkit.Must(w.t, err)
	return trigger
}

func (w *world) update(edit func(*types.TimeTriggerSpec)) {
	trigger := w.trigger()
	edit(&trigger.Spec)
	_, err := w.triggers.Update(w.t.Context(), trigger)
	testkit.Must(w.t, err)
	synctest.Wait()
}

func (w *world) takeRuns() (runs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	runs, w.runs = w.runs, nil
	return runs
}

// wantRuns checks those since it was last called.
func (w *world) wantRuns(want ...string) {
	w.t.Helper()
	testkit.Same(w.t, "runs", w.takeRuns(), want)
}

// wantLateRun checks for one run, which may have started at any time.
func (w *world) wantLateRun(due string) {
	w.t.Helper()
	if runs := w.takeRuns(); len(runs) != 1 || !strings.HasPrefix(runs[0], due+"@") {
		w.t.Errorf("the runs are %q, not just a late one of %s", runs, due)
	}
}

func (w *world) attempts() []delivery.Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

// wantError checks for part of the last error, or with "" that there has been none.
func (w *world) wantError(want string) {
	w.t.Helper()
	last := w.trigger().Status.LastError
	if (last == nil) != (want == "") || last != nil && !strings.Contains(last.Message, want) {
		w.t.Errorf("the last error is %+v, want %q", last, want)
	}
}

// replica is a timer, with its own faulty way to the store.
type replica struct {
	store.Backend
	stop func()
	// away fails all reads and writes, and deaf drops all news of changes.
	away, deaf atomic.Bool
	// onClaim, if set, stands in for the next write that has a run in it.
	onClaim atomic.Pointer[func(write func() error, trigger *types.TimeTrigger) error]
	reads   atomic.Int64
}

var errAway = errors.New("the store is away")

func (w *world) start() *replica {
	r := &replica{Backend: w.store}
	log, resources := slog.New(slog.DiscardHandler), client.Over(r)
	view := mirror.New(resources, log)
	role := New(Config{Mirror: view, Client: resources, Log: log})
	role.now, role.attempt = w.now, w.attempt
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = view.Run(ctx) })
	running.Go(func() { _ = role.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(r.stop)
	synctest.Wait()
	return r
}

func (r *replica) Get(ctx context.Context, kind kinds.Kind, namespace, name string) (types.Object, error) {
	if r.reads.Add(1); r.away.Load() {
		return nil, errAway
	}
	return r.Backend.Get(ctx, kind, namespace, name)
}

func (r *replica) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (written types.Object, err error) {
	if r.away.Load() {
		return nil, errAway
	}
	write := func() error {
		written, err = r.Backend.UpdateStatus(ctx, kind, object)
		return err
	}
	trigger := object.(*types.TimeTrigger)
	if ledger := trigger.Status.Ledger; ledger != nil && len(ledger.Runs) > 0 {
		if instead := r.onClaim.Swap(nil); instead != nil {
			err = (*instead)(write, trigger)
			return written, err
		}
	}
	err = write()
	return written, err
}

func (r *replica) Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := r.Backend.Watch(ctx, kind, namespace, options)
	if err != nil {
		return nil, err
	}
	return store.Stream(ctx, func(ctx context.Context, send func(watch.Event) bool) {
		context.AfterFunc(ctx, changes.Stop)
		for event := range changes.ResultChan() {
			if !r.deaf.Load() && !send(event) {
				return
			}
		}
	}), nil
}
