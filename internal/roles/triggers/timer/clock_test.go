package timer

import (
	"testing"
	"time"

	"example.com/fission-bundle/types"
)

func TestDaylightSaving(t *testing.T) {
	// In UTC, New York's clocks went forward at 07:00 on 2 April 2000, and back at 06:00 on 29 October.
	spring, autumn := time.Date(2000, 4, 2, 5, 10, 0, 0, time.UTC), time.Date(2000, 10, 29, 4, 10, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		from time.Time
		cron string
		want []string
	}{
		"nightly in spring": {spring, "30 2 * * *", []string{"2000-04-02T07:00:00"}},
		"nightly in autumn": {autumn, "30 1 * * *", []string{"2000-10-29T05:30:00"}},
		"hourly in spring":  {spring, "30 * * * *", []string{"2000-04-02T05:30:00", "2000-04-02T06:30:00", "2000-04-02T07:30:00"}},
		"hourly in autumn":  {autumn, "30 * * * *", []string{"2000-10-29T04:30:00", "2000-10-29T05:30:00", "2000-10-29T06:30:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.pass(time.Until(c.from))
				w.create(types.TimeTriggerSpec{Cron: "CRON_TZ=America/New_York " + c.cron})
				first := w.start()
				w.pass(2 * time.Hour)
				first.stop() // Just after the change.
				w.start()
				w.pass(time.Hour)
				w.wantRuns(c.want...)
				w.wantError("")
			})
		})
	}
}

func TestAClockThatJumpsForwardIsLikeDowntime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.create(types.TimeTriggerSpec{Cron: "@hourly"})
		w.stepClock(3*time.Hour + 50*time.Minute) // As when a laptop wakes.
		w.pass(longestSleep)
		w.wantRuns("03:00:00@03:50:05")
		w.wantError("skipped the runs from 2000-01-01T01:00:00Z until before 2000-01-01T03:00:00Z")
		w.stepClock(5 * time.Minute)
		w.pass(5 * time.Minute)
		w.wantRuns("04:00:00")
	})
}

func TestAClockThatJumpsBackRepeatsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		first := w.start()
		w.create(types.TimeTriggerSpec{Cron: "* * * * *"})
		w.pass(3 * time.Minute)
		w.wantRuns("00:01:00", "00:02:00", "00:03:00")
		w.stepClock(-150 * time.Second)
		w.pass(time.Minute)
		first.stop()
		w.start()
		w.pass(150 * time.Second)
		w.wantRuns("00:04:00")
		w.wantError("")
	})
}

func TestAClockThatWasFarAheadDoesNotHoldTheScheduleUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.create(types.TimeTriggerSpec{Cron: "@every 1m"})
		w.stepClock(366 * 24 * time.Hour)
		w.pass(10 * time.Second)
		w.wantLateRun("2001-01-01T00:00:00")
		w.stepClock(-366 * 24 * time.Hour)
		w.pass(time.Minute)
		w.wantRuns("00:01:00")
		w.wantError("the clock went back")
	})
}

func TestAClockThatWasFarBehindDoesNotRepeatTheLastRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.create(types.TimeTriggerSpec{Cron: "@hourly"})
		w.pass(time.Hour)
		w.stepClock(-1000 * time.Hour) // As on a machine with no battery, until it has asked the network.
		w.pass(time.Minute)
		w.stepClock(1000 * time.Hour)
		w.pass(time.Hour)
		w.wantRuns("01:00:00", "02:00:00")
	})
}

func TestAJumpOfTheClockDoesNotEndAClaim(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.start()
		w.answer(succeeded, 5*time.Minute)
		w.create(types.TimeTriggerSpec{Cron: "* * * * *", Overlap: types.OverlapWait})
		w.pass(time.Minute)
		w.stepClock(time.Hour)
		w.pass(4 * time.Minute)
		w.wantRuns("00:01:00")
	})
}
