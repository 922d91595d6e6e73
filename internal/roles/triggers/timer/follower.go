package timer

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

const (
	// longestSleep bounds how late a jump of the clock is noticed. Go's timers feel none, and stand
	// still while the machine is suspended.
	longestSleep = 5 * time.Second
	// waitingInterval spaces the looks at a ledger whose run waits for another to end.
	waitingInterval = time.Second
)

// retryBackoff is slower than the delivery path's own, since each attempt costs two writes.
func retryBackoff() delivery.Backoff {
	return delivery.Backoff{Base: 200 * time.Millisecond, Cap: 10 * time.Second, Jitter: true}
}

// follower serves one generation of a trigger.
type follower struct {
	role    *Role
	task    *task
	trigger *types.TimeTrigger
	runs    sync.WaitGroup
	ended   chan ending
	vigil   vigil

	// claim marks the next run. It changes only once a write of it is confirmed. inDoubt is set while
	// a write of it has failed, and may have been stored.
	claim   string
	inDoubt bool

	// seen and next are as the last step left them.
	seen *types.TimerLedger
	next time.Time
	// retry holds back the last run that did not reach the function.
	retry struct {
		due, notBefore time.Time
		setbacks       int
	}
}

type ending struct {
	due     time.Time
	reached bool
}

func (r *Role) follow(ctx context.Context, task *task) {
	if task.Trigger.DeletionTimestamp != nil {
		task.Report(&mirror.Problem{Reason: types.ReasonNeverFires, Message: "the trigger has been deleted, and waits for its finalizers"})
		return
	}
	f := &follower{role: r, task: task, trigger: task.Trigger, ended: make(chan ending), claim: rand.Text()}
	defer f.runs.Wait()
	for failures := 0; ctx.Err() == nil; {
		err := f.step(ctx)
		if err == nil {
			failures = 0
			task.Report(f.problem())
			f.rest(ctx)
			continue
		}
		if errors.As(err, new(unsupportedError)) {
			task.Report(&mirror.Problem{Reason: types.ReasonUnsupported, Message: err.Error()})
		} else if failures == 0 && !errors.Is(err, errOutdated) {
			r.config.Log.Warn("cannot follow a schedule; retrying", "trigger", f.trigger.Namespace+"/"+f.trigger.Name, "error", err)
		}
		f.vigil = nil // Other timers may have had no way to renew their claims.
		failures++
		delivery.PlatformBackoff().Pause(ctx, failures)
	}
	if f.inDoubt {
		r.settle(f.trigger, types.TimerRun{Claim: f.claim}, delivery.Outcome{Verdict: delivery.Unreached})
	}
}

func (f *follower) problem() *mirror.Problem {
	if !f.next.IsZero() {
		return nil
	}
	return &mirror.Problem{Reason: types.ReasonNeverFires, Message: "the schedule never fires: none of its months has such a day"}
}

// step brings the stored ledger up to date, and starts a run if it gets the claim.
func (f *follower) step(ctx context.Context) error {
	var claimed bool
	err := f.role.amend(f.trigger, func(l *ledger) (err error) {
		if l.trigger.Generation != f.trigger.Generation {
			return errOutdated
		}
		l.giveBack(f.claim) // It is there if the reply to a write was lost.
		f.vigil = f.vigil.observe(l.Runs)
		l.abandon(func(run types.TimerRun) bool { return f.vigil.lapsed(run) && !f.role.isCalling(run) })
		if f.next, err = l.advance(); err != nil {
			return err
		}
		f.seen = l.TimerLedger
		claimed = f.holdBack() <= 0 && l.claim(f.claim, f.role.isCalling)
		f.inDoubt = f.inDoubt || claimed
		return nil
	})
	if err != nil {
		return err
	}
	if f.inDoubt = false; claimed {
		f.start(ctx, types.TimerRun{Time: f.seen.Latest, Claim: f.claim})
		f.claim = rand.Text()
	}
	return nil
}

func (f *follower) start(ctx context.Context, run types.TimerRun) {
	f.role.calling.Store(run.Claim, nil)
	f.runs.Go(func() {
		outcome := f.role.call(ctx, f.task, run)
		f.role.calling.Delete(run.Claim)
		f.role.settle(f.trigger, run, outcome)
		select {
		case f.ended <- ending{run.Time.Time, outcome.Verdict != delivery.Unreached}:
		case <-ctx.Done():
		}
	})
}

// holdBack is how long the latest run must still wait for its next attempt.
func (f *follower) holdBack() time.Duration {
	if !f.retry.due.Equal(f.seen.Latest.Time) {
		return 0
	}
	return time.Until(f.retry.notBefore)
}

// rest returns when there may be something to do. Between runs, it leaves the store alone.
func (f *follower) rest(ctx context.Context) {
	for {
		select {
		case <-time.After(f.sleep()):
		case end := <-f.ended:
			f.backOff(end)
			return
		case <-ctx.Done():
			return
		}
		now := f.role.now()
		if f.seen.Waiting || len(f.seen.Runs) > 0 || !f.next.IsZero() && !f.next.After(now) || wasCorrected(f.seen.Through.Time, now) {
			return
		}
	}
}

func (f *follower) sleep() time.Duration {
	sleep := longestSleep
	if holdBack := f.holdBack(); f.seen.Waiting && holdBack > 0 {
		sleep = min(sleep, holdBack)
	} else if f.seen.Waiting {
		sleep = waitingInterval
	}
	if f.next.IsZero() {
		return sleep
	}
	return min(sleep, f.next.Sub(f.role.now()))
}

func (f *follower) backOff(end ending) {
	if end.reached {
		return
	}
	if !end.due.Equal(f.retry.due) {
		f.retry.due, f.retry.setbacks = end.due, 0
	}
	f.retry.setbacks++
	f.retry.notBefore = time.Now().Add(retryBackoff().After(f.retry.setbacks))
}
