package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// started is a task that runs until its context ends and the test lets it finish.
type started struct {
	*Task[*types.TimeTrigger]
	ctx    context.Context
	finish func()
}

type fixture struct {
	*testing.T
	*client.Client
	tasks chan started
}

func setUp(t *testing.T) fixture {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	testkit.Must(t, err)
	f := fixture{t, client.Over(store), make(chan started, 10)}
	m := mirror.New(f.Client, slog.New(slog.DiscardHandler))
	s := New(Config[*types.TimeTrigger]{
		Mirror: m, Condition: types.ConditionScheduled,
		Function: func(trigger *types.TimeTrigger) *types.FunctionReference { return &trigger.Spec.FunctionReference },
		Run: func(ctx context.Context, task *Task[*types.TimeTrigger]) {
			finished, finish := context.WithCancel(t.Context())
			f.tasks <- started{task, ctx, finish}
			<-ctx.Done()
			<-finished.Done()
		},
	})
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(t.Context()) })
	running.Go(func() { s.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		testkit.Must(t, store.Close())
	})
	_, err = f.TimeTriggers("").Create(t.Context(), aTrigger("@daily"))
	testkit.Must(t, err)
	return f
}

func aTrigger(cron string) *types.TimeTrigger {
	return &types.TimeTrigger{ObjectMeta: metav1.ObjectMeta{Name: "t"}, Spec: types.TimeTriggerSpec{Cron: cron, FunctionReference: types.FunctionReference{Name: "f"}}}
}

// await waits for a generation, a reason, and the ids of the last delivery and the last error.
func (f fixture) await(want string) {
	f.Helper()
	testkit.Eventually(f, func() error {
		trigger, err := f.TimeTriggers("").Get(f.Context(), "t")
		testkit.Must(f, err)
		got := fmt.Sprint(trigger.Status.ObservedGeneration)
		if ready := meta.FindStatusCondition(trigger.Status.Conditions, types.ConditionReady); ready != nil {
			got += " " + ready.Reason
		}
		for _, record := range []*types.Delivery{trigger.Status.LastDelivery, trigger.Status.LastError} {
			if record != nil {
				got += " " + record.ID
			}
		}
		if got != want {
			return fmt.Errorf("the status is %q, not %q", got, want)
		}
		return nil
	})
}

func TestTheStatusFollowsTheSourceTheFunctionAndTheDeliveries(t *testing.T) {
	f := setUp(t)
	task := <-f.tasks
	task.Report(&mirror.Problem{Reason: "Away"})
	f.await("1 Away")
	task.Report(nil)
	f.await("1 FunctionNotFound")
	_, err := f.Functions("").Create(t.Context(), &types.Function{ObjectMeta: metav1.ObjectMeta{Name: "f"}, Spec: types.FunctionSpec{
		Environment: types.EnvironmentReference{Name: "e"}, Package: types.FunctionPackageRef{PackageRef: types.PackageRef{Name: "p"}},
	}})
	testkit.Must(t, err)
	f.await("1 Available")

	task.Fail("bad", errors.New("not UTF-8: \xff"))
	task.Observe("early", delivery.Outcome{})
	task.Observe("late", delivery.Outcome{})
	f.await("1 Available late bad")
	testkit.Same(t, "tasks that the statuses have started", len(f.tasks), 0)
}

func TestAnUpdateIsLiveWhileTheCallsOfBeforeFinish(t *testing.T) {
	f := setUp(t)
	first := <-f.tasks
	_, err := f.TimeTriggers("").Update(t.Context(), aTrigger("@hourly"))
	testkit.Must(t, err)
	second := <-f.tasks
	if cause := context.Cause(first.ctx); !errors.Is(cause, ErrChanged) {
		t.Errorf("the first task has the cause %v", cause)
	}
	second.Report(nil)
	first.Observe("slow", delivery.Outcome{})
	f.await("2 FunctionNotFound slow")
	select {
	case <-second.Predecessors:
		t.Error("the first task passes for ended")
	default:
	}
	first.finish()
	<-second.Predecessors

	testkit.Must(t, f.TimeTriggers("").Delete(t.Context(), "t", metav1.Preconditions{}))
	<-second.ctx.Done()
	if cause := context.Cause(second.ctx); !errors.Is(cause, ErrDeleted) {
		t.Errorf("the second task has the cause %v", cause)
	}
}
