package timer

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/types"
)

const (
	ledgerVersion = 1
	// mostRuns bounds the overlap of one trigger. A run a second stays within it at the default timeout.
	mostRuns = 64
	// longestStepBack is how far the clock may go back and be waited for. More means that it was wrong.
	longestStepBack = 3 * time.Hour
)

// ledger edits a trigger's status as of one moment. It does no I/O, and reads no clock.
type ledger struct {
	*types.TimerLedger
	trigger *types.TimeTrigger
	// now is in whole seconds, as the store keeps it.
	now time.Time
	// noted is set once this edit has written the last error.
	noted bool
}

// openLedger starts the trigger's ledger if it has none.
func openLedger(trigger *types.TimeTrigger, now time.Time) (*ledger, error) {
	now = now.Truncate(time.Second)
	if trigger.Status.Ledger == nil {
		since := trigger.CreationTimestamp
		if trigger.Generation > 1 { // Nothing says when it got this schedule.
			since = metav1.NewTime(now)
		}
		trigger.Status.Ledger = &types.TimerLedger{Version: ledgerVersion, Cron: trigger.Spec.Cron, Since: since, Through: since}
	}
	if version := trigger.Status.Ledger.Version; version != ledgerVersion {
		return nil, unsupportedError(fmt.Sprintf("status.ledger has format %d, which this timer cannot read; upgrade it, or create the trigger again", version))
	}
	return &ledger{TimerLedger: trigger.Status.Ledger, trigger: trigger, now: now}, nil
}

// advance brings the ledger up to now, and returns the next time, which is zero if there is none.
func (l *ledger) advance() (time.Time, error) {
	if l.Cron != l.trigger.Spec.Cron {
		l.skipWaiting("the schedule was changed")
		l.Cron, l.Since, l.Latest = l.trigger.Spec.Cron, metav1.NewTime(l.now), metav1.Time{}
		if l.Through.Time.Before(l.now) {
			l.Through = l.Since
		}
	}
	if wasCorrected(l.Through.Time, l.now) {
		l.note("", fmt.Sprintf("the clock went back from %s or later; the schedule goes on from %s", stamp(l.Through.Time), stamp(l.now)))
		l.Through = metav1.NewTime(l.now)
	}
	next, err := l.trigger.Spec.Schedule(l.Since.Time)
	if err != nil {
		return time.Time{}, err
	}
	if first := next(l.Through.Time); !first.IsZero() && !first.After(l.now) {
		l.comeDue(first, latest(next, first, l.now))
	}
	if deadline := l.trigger.Spec.Deadline(); l.now.Sub(l.Latest.Time) > deadline {
		l.skipWaiting(fmt.Sprintf("it could not start within its deadline of %s", deadline))
	}
	return next(l.Through.Time), nil
}

func wasCorrected(through, now time.Time) bool {
	return through.Sub(now.Truncate(time.Second)) > longestStepBack
}

// latest finds a schedule's last time up to now, given one that has come. It bisects, since there may be millions.
func latest(next func(time.Time) time.Time, first, now time.Time) time.Time {
	later := func(seconds int) time.Time { return time.Unix(first.Unix()+int64(seconds), 0) }
	return later(sort.Search(int(now.Unix()-first.Unix()), func(seconds int) bool {
		following := next(later(seconds))
		return following.IsZero() || following.After(now)
	}))
}

// comeDue lets the last of the times that have come wait for a claim, in place of all before it.
func (l *ledger) comeDue(first, last time.Time) {
	l.Through = metav1.NewTime(last)
	if last.Equal(l.Latest.Time) { // A clock that was wrong for a while has come back to it.
		return
	}
	l.skipWaiting("the next one came due first")
	if first.Before(last) {
		l.note(deliveryID(l.trigger, first), fmt.Sprintf(
			"skipped the runs from %s until before %s: no timer could make them, or the clock jumped", stamp(first), stamp(last)))
	}
	l.Latest, l.Waiting = l.Through, true
}

// claim takes the run that waits, if the overlap policy allows. Only a timer that is making a call
// knows that it is not a dead one's, so only that timer skips a run for its sake.
func (l *ledger) claim(claim string, isCalling func(types.TimerRun) bool) (claimed bool) {
	most := 1
	switch l.trigger.Spec.Overlap {
	case types.OverlapSkip:
		if slices.ContainsFunc(l.Runs, isCalling) {
			l.skipWaiting("an earlier one was still going")
		}
	case types.OverlapAllow, "":
		most = mostRuns
	}
	if !l.Waiting || len(l.Runs) >= most {
		return false
	}
	l.Runs, l.Waiting = append(l.Runs, types.TimerRun{Time: l.Latest, Claim: claim}), false
	return true
}

func (l *ledger) find(claim string) int {
	return slices.IndexFunc(l.Runs, func(run types.TimerRun) bool { return run.Claim == claim })
}

func (l *ledger) renew(claim string) {
	if i := l.find(claim); i >= 0 {
		l.Runs[i].Renewals++
	}
}

// giveBack undoes a claim, if the ledger has it. The run must not have reached the function.
func (l *ledger) giveBack(claim string) {
	i := l.find(claim)
	if i < 0 {
		return
	}
	if due := l.Runs[i].Time; due.Equal(&l.Latest) {
		l.Waiting = true
	} else {
		l.skip(due.Time, "it had not reached the function when a later one, or another schedule, took its place")
	}
	l.Runs = slices.Delete(l.Runs, i, i+1)
}

// settle records how an attempt ended. One with no error that is unreached was never made.
func (l *ledger) settle(run types.TimerRun, outcome delivery.Outcome) {
	record := &types.Delivery{Time: metav1.NewTime(l.now), ID: deliveryID(l.trigger, run.Time.Time), StatusCode: outcome.Status}
	if outcome.Verdict == delivery.Succeeded {
		l.trigger.Status.LastDelivery = record
	} else if outcome.Err != nil {
		record.Message = fmt.Sprintf("%.1000s", outcome.Err)
		l.trigger.Status.LastError = record
	}
	if outcome.Verdict == delivery.Unreached {
		l.giveBack(run.Claim)
	} else if i := l.find(run.Claim); i >= 0 {
		l.Runs = slices.Delete(l.Runs, i, i+1)
	}
}

// abandon removes the runs of timers that have died. They are not made again.
func (l *ledger) abandon(isDead func(types.TimerRun) bool) {
	var times []string
	var id string
	l.Runs = slices.DeleteFunc(l.Runs, func(run types.TimerRun) bool {
		dead := isDead(run)
		if dead {
			times, id = append(times, stamp(run.Time.Time)), deliveryID(l.trigger, run.Time.Time)
		}
		return dead
	})
	if id != "" {
		l.note(id, "a timer died during the run of "+strings.Join(times, ", ")+", which the function may have handled, and which is not repeated")
	}
}

func (l *ledger) skipWaiting(why string) {
	if l.Waiting {
		l.Waiting = false
		l.skip(l.Latest.Time, why)
	}
}

func (l *ledger) skip(due time.Time, why string) {
	id := deliveryID(l.trigger, due)
	if last := l.trigger.Status.LastError; last != nil && last.ID == id && !l.noted {
		why += "; its last attempt: " + last.Message
	}
	l.note(id, fmt.Sprintf("skipped the run of %s: %s", stamp(due), why))
}

// note sets the last error. Those of one edit are joined, so that none hides another.
func (l *ledger) note(id, message string) {
	if l.noted {
		message = l.trigger.Status.LastError.Message + "; " + message
	}
	l.trigger.Status.LastError, l.noted = &types.Delivery{Time: metav1.NewTime(l.now), ID: id, Message: message}, true
}

func deliveryID(trigger *types.TimeTrigger, due time.Time) string {
	return fmt.Sprintf("%s-%d", trigger.UID, due.Unix())
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
