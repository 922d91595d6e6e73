package timer

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

const succeeded = delivery.Succeeded

func TestReplicasFireEachTimeOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		first, second := w.start(), w.start()
		w.start()
		w.create(types.TimeTriggerSpec{Cron: "*/20 * * * * *", Method: "PUT", Subpath: "/a?b"})
		w.pass(time.Minute)
		first.stop()
		second.stop()
		w.pass(20 * time.Second)
		w.wantRuns("00:00:20", "00:00:40", "00:01:00", "00:01:20")
		w.wantError("")

		id := fmt.Sprint(w.trigger().UID, "-946684880")
		call := w.attempts()[3]
		call.Meter = nil // It cannot be compared.
		testkit.Same(w.t, "call", call, delivery.Call{
			Origin: "timer/tick", Due: time.Date(2000, 1, 1, 0, 1, 20, 0, time.UTC),
			Namespace: "default", Function: types.FunctionReference{Name: "job"}, ID: id, Method: "PUT", Target: "/a?b",
			Header: http.Header{"X-Fission-Timer-Name": {"tick"}, "X-Fission-Timer-Scheduled-Time": {"2000-01-01T00:01:20Z"}},
		})
		testkit.Same(w.t, "last delivery", w.trigger().Status.LastDelivery.ID, id)
	})
}

func TestTheStoreIsLeftAloneBetweenRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.start()
		w.create(types.TimeTriggerSpec{Cron: "@hourly"})
		w.pass(61 * time.Minute)
		reads := r.reads.Load()
		w.pass(58 * time.Minute)
		testkit.Same(w.t, "reads", r.reads.Load(), reads)
	})
}

func TestAfterDowntimeTheLatestTimeFires(t *testing.T) {
	inWorld(t, func(w *world) {
		w.create(types.TimeTriggerSpec{Cron: "* * * * * *"})
		w.pass(366 * 24 * time.Hour)
		w.start()
		w.start()
		w.wantRuns("2001-01-01T00:00:00")
		w.wantError("skipped the runs from 2000-01-01T00:00:01Z until before 2001-01-01T00:00:00Z")
	})
}

func TestAMissedTimeFiresOnlyWithinTheDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.create(types.TimeTriggerSpec{Cron: "@hourly", DeadlineSeconds: 600})
		w.pass(70 * time.Minute)
		w.start().stop()
		w.start().stop()
		w.wantRuns("01:00:00@01:10:00")
		w.wantError("")
		w.pass(time.Hour + time.Second)
		w.start()
		w.wantError("skipped the run of 2000-01-01T02:00:00Z: it could not start within its deadline of 10m0s")
		w.pass(time.Hour)
		w.wantRuns("03:00:00")
	})
}

func TestEveryKeepsItsPhaseUntilTheScheduleChanges(t *testing.T) {
	inWorld(t, func(w *world) {
		w.pass(7 * time.Second)
		w.create(types.TimeTriggerSpec{Cron: "@every 1m"})
		for range 4 {
			r := w.start()
			w.pass(20 * time.Second)
			r.stop()
		}
		w.update(func(spec *types.TimeTriggerSpec) { spec.Method = "GET" })
		w.start()
		w.pass(time.Minute)
		w.wantRuns("00:01:07", "00:02:07")
		w.update(func(spec *types.TimeTriggerSpec) { spec.Cron = "@every 15s" })
		w.pass(30 * time.Second)
		w.wantRuns("00:02:42", "00:02:57")
	})
}

func TestANewScheduleDoesNotReachBack(t *testing.T) {
	for _, takenUp := range []bool{true, false} {
		t.Run(fmt.Sprint("taken up before: ", takenUp), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.create(types.TimeTriggerSpec{Cron: "@yearly"})
				if takenUp {
					w.start().stop()
				}
				w.pass(90 * time.Second)
				w.update(func(spec *types.TimeTriggerSpec) { spec.Cron = "* * * * *" })
				w.start()
				w.pass(time.Minute)
				w.wantRuns("00:02:00")
				w.wantError("")
			})
		})
	}
}

func TestATimerThatHasNotHeardOfAChangeDoesNotFire(t *testing.T) {
	remove := func(w *world) { testkit.Must(w.t, w.triggers.Delete(w.t.Context(), "tick", metav1.Preconditions{})) }
	for name, change := range map[string]func(*world){
		"updated": func(w *world) { w.update(func(spec *types.TimeTriggerSpec) { spec.FunctionReference.Name = "other" }) },
		"deleted": remove,
		"replaced": func(w *world) {
			remove(w)
			w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.start()
				w.answer(delivery.Unreached, 0) // So that it also has a run to retry.
				w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
				w.pass(time.Minute)
				r.deaf.Store(true)
				change(w)
				w.answer(succeeded, 0)
				w.pass(2 * time.Minute)
				w.wantRuns()
			})
		})
	}
}

func TestARunThatMayHaveBeenHandledIsNotRepeated(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		for _, verdict := range []delivery.Verdict{delivery.Failed, delivery.Interrupted} {
			w.answer(verdict, 0)
			w.pass(time.Minute)
		}
		w.pass(59 * time.Second)
		w.wantRuns("00:01:00", "00:02:00")
		w.wantError("it went wrong")
	})
}

func TestARunThatDoesNotReachTheFunctionIsRetriedUntilItsDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.answer(delivery.Unreached, 0)
		w.create(types.TimeTriggerSpec{Cron: "*/10 * * * *", DeadlineSeconds: 120})
		w.pass(11 * time.Minute)
		w.answer(succeeded, 0)
		w.pass(time.Minute)
		w.wantLateRun("00:10:00")
		if attempts := w.attempts(); len(attempts) < 3 || len(attempts) > 25 || attempts[0].ID != attempts[len(attempts)-1].ID {
			w.t.Errorf("the attempts are %v", attempts)
		}

		w.answer(delivery.Unreached, 0)
		w.pass(10*time.Minute + time.Second)
		w.answer(succeeded, 0)
		w.pass(time.Minute)
		w.wantRuns()
		w.wantError("within its deadline of 2m0s; its last attempt: it went wrong")
	})
}

func TestARetryGivesWayToTheNextTime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.answer(delivery.Unreached, 0)
		w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		w.pass(3*time.Minute + 10*time.Second)
		w.answer(succeeded, 0)
		w.pass(40 * time.Second)
		w.wantLateRun("00:03:00")
	})
}

func TestACleanStopLosesNoRun(t *testing.T) {
	inWorld(t, func(w *world) {
		first := w.start()
		w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		w.answer(delivery.Unreached, 3*time.Second)
		w.pass(61 * time.Second)
		w.answer(succeeded, 10*time.Second)
		second := w.start()
		first.stop()
		w.pass(longestSleep)
		w.wantLateRun("00:01:00")

		second.stop() // In the middle of that call.
		if status := w.trigger().Status; status.LastDelivery == nil || len(status.Ledger.Runs) > 0 {
			w.t.Errorf("the status is %+v, with %+v", status, status.Ledger)
		}
	})
}

func TestAClaimWhoseWriteFails(t *testing.T) {
	for name, c := range map[string]struct{ stored, stops bool }{
		"and is not stored": {}, "but is stored": {stored: true}, "but is stored, as its timer stops": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.start()
				r.onClaim.Store(new(func(write func() error, _ *types.TimeTrigger) error {
					if c.stored {
						_ = write() // The ledger below shows its result.
					}
					return errAway
				}))
				w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
				w.pass(time.Minute)
				testkit.Same(w.t, "stored", len(w.trigger().Status.Ledger.Runs) == 1, c.stored)
				if c.stops {
					r.stop()
					w.start()
				}
				w.pass(50 * time.Second)
				w.wantRuns("00:01:00")
				w.wantError("")
			})
		})
	}
}

func TestARunThatACrashCutShortIsReportedAndHoldsNoOtherUpForLong(t *testing.T) {
	inWorld(t, func(w *world) {
		doomed := w.start()
		w.create(types.TimeTriggerSpec{Cron: "* * * * *", Overlap: types.OverlapSkip})
		w.answer(succeeded, time.Hour)
		w.pass(time.Minute)
		doomed.away.Store(true)
		w.answer(succeeded, 0)
		w.pass(70 * time.Second)
		w.start()
		w.pass(claimLifetime)
		w.wantRuns("00:01:00", "00:02:00@00:02:25")
		w.wantError("a timer died during the run of 2000-01-01T00:01:00Z")
	})
}

func TestAnOutageOfTheStoreDoesNotEndAClaim(t *testing.T) {
	inWorld(t, func(w *world) {
		holder := w.start()
		w.create(types.TimeTriggerSpec{Cron: "*/5 * * * *"})
		w.answer(succeeded, 2*time.Minute)
		w.pass(5*time.Minute + time.Second)
		other := w.start()
		holder.away.Store(true)
		other.away.Store(true)
		w.pass(time.Minute)
		other.away.Store(false)
		w.pass(5 * time.Second)
		holder.away.Store(false)
		w.pass(time.Minute)
		w.wantRuns("00:05:00")
		w.wantError("")
	})
}

func TestOverlapHoldsAcrossReplicasAndUpdates(t *testing.T) {
	for policy, c := range map[types.OverlapPolicy]struct {
		runs  []string
		error string
	}{
		"":                {[]string{"00:01:00", "00:02:00", "00:03:00", "00:04:00"}, ""},
		types.OverlapSkip: {[]string{"00:01:00", "00:04:00"}, "00:03:00Z: an earlier one was still going"},
		types.OverlapWait: {[]string{"00:01:00", "00:03:00@00:03:30"}, "00:02:00Z: the next one came due first"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start()
				w.start()
				w.answer(succeeded, 149500*time.Millisecond)
				w.create(types.TimeTriggerSpec{Cron: "* * * * *", Overlap: policy})
				w.pass(90 * time.Second)
				w.update(func(spec *types.TimeTriggerSpec) { spec.Method = "GET" })
				w.pass(160 * time.Second)
				w.wantRuns(c.runs...)
				w.wantError(c.error)
			})
		})
	}
}

func TestOverlapIsBounded(t *testing.T) {
	l, err := openLedger(&types.TimeTrigger{}, time.Now())
	testkit.Must(t, err)
	for i := range mostRuns + 1 {
		l.Waiting = true
		testkit.Same(t, fmt.Sprint("claim ", i), l.claim(fmt.Sprint(i), nil), i < mostRuns)
	}
	testkit.Same(t, "the last waits", l.Waiting, true)
}

func TestATriggerThatCannotFireSaysWhy(t *testing.T) {
	wantReason := func(w *world, reason string) {
		w.t.Helper()
		w.pass(2 * time.Minute)
		w.wantRuns()
		testkit.Same(w.t, "reason", meta.FindStatusCondition(w.trigger().Status.Conditions, types.ConditionScheduled).Reason, reason)
	}
	inWorld(t, func(w *world) {
		r := w.start()
		w.create(types.TimeTriggerSpec{Cron: "TZ=UTC"})
		wantReason(w, types.ReasonInvalid)
		w.update(func(spec *types.TimeTriggerSpec) { spec.Cron = "* * 30 2 *" })
		wantReason(w, types.ReasonNeverFires)

		r.stop()
		w.update(func(spec *types.TimeTriggerSpec) { spec.Cron = "* * * * *" })
		newer := w.trigger()
		newer.Status.Ledger.Version++
		_, err := w.triggers.UpdateStatus(w.t.Context(), newer)
		testkit.Must(w.t, err)
		w.start()
		wantReason(w, types.ReasonUnsupported)
	})
}

func TestAClaimThatTheStoreDropsMakesNoCall(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.start()
		var prune func(func() error, *types.TimeTrigger) error
		prune = func(write func() error, trigger *types.TimeTrigger) error {
			r.onClaim.Store(&prune)
			trigger.Status.Ledger = nil // As under Fission's own definition of the resource.
			return write()
		}
		r.onClaim.Store(&prune)
		w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		w.pass(90 * time.Second)
		w.wantRuns()
		testkit.Same(w.t, "reason", w.trigger().Status.Conditions[0].Reason, types.ReasonUnsupported)
	})
}
