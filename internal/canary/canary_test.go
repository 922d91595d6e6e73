package canary

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

const instant = "1ns"

func TestEveryStepButTheFirstNeedsCallsOfItsOwn(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	s.wantSplit("[new:40 old:60]")
	slow := s.enter()
	s.call(9, 1) // At the threshold, and not above it.
	s.want("c", "pending 80 True WaitingForTraffic")
	s.enter()
	slow.Record(false)
	s.call(0, 0)
	s.want("c", "pending 80 True WaitingForTraffic")
	s.call(1, 0)
	s.want("c", "pending 100 True WaitingForTraffic")
	s.call(2, 0)
	testkit.Same(t, "message", s.want("c", "succeeded 100 True Promoted"),
		"moved all calls to new: 0 of 2 calls to new failed at weight 100%, within the threshold of 10%")
	s.wantSplit("[new:100 old:0]")
	testkit.Same(t, "steps", testutil.ToFloat64(s.term.journal.steps), 3)
}

func TestACallThatFailsAfterItsStepCounts(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	hanging := s.enter()
	s.call(1, 0)
	s.want("c", "pending 80 True WaitingForTraffic")
	s.enter()
	hanging.Record(true)
	s.call(1, 0)
	testkit.Same(t, "message", s.want("c", "failed 0 False ThresholdExceeded"),
		"rolled back to old: 1 of 2 calls to new failed at weight 80%, above the threshold of 10%")
	s.wantSplit("[new:0 old:100]")
	testkit.Same(t, "rollbacks", testutil.ToFloat64(s.term.journal.endings.WithLabelValues("failed")), 1)
}

func TestJudgement(t *testing.T) {
	for _, c := range []struct {
		threshold       int
		calls, failures int64
		elapsed         time.Duration
		want            string
	}{
		{10, 1000, 0, time.Hour, "wait"},
		{10, 1000, 0, 2 * time.Hour, "step"},
		{10, 0, 0, 9 * time.Hour, "wait"},
		{10, 3, 3, time.Second, "wait"},
		{10, 4, 4, time.Second, "roll back"},
		{10, 100, 20, time.Second, "wait"},
		{10, 100, 30, time.Second, "roll back"},
		{10, 100, 11, 2 * time.Hour, "roll back"},
		{10, 1e9, 1e8, 2 * time.Hour, "step"},
		{0, 1e6, 1, time.Second, "roll back"},
		{0, 1, 0, 2 * time.Hour, "step"},
		{100, 50, 50, 2 * time.Hour, "step"},
	} {
		r := &types.CanaryRollout{Weight: 20, StepBegan: stamp(time.Now()), Calls: c.calls, Failures: c.failures}
		judge(&types.CanaryConfigSpec{Duration: "2h", FailureThreshold: c.threshold}, r, moment{r.StepBegan.Add(c.elapsed), true})
		got := "wait"
		if r.Verdict != nil {
			got = "roll back"
		} else if r.NextWeight == 40 {
			got = "step"
		}
		testkit.Same(t, fmt.Sprint(c), got, c.want)
	}
}

func TestACrashAfterAnyWriteRepeatsAndSkipsNothing(t *testing.T) {
	const decided, written = 1, 2
	for _, c := range []struct {
		stage                            func(*testing.T) *stage
		at40, at80, promoted, rolledBack string
	}{
		{newRouteStage, "[new:40 old:60]", "[new:80 old:20]", "[new:100 old:0]", "[new:0 old:100]"},
		{newAliasStage, "old-v1:60 old-v2", "old-v1:20 old-v2", "old-v2", "old-v1"},
	} {
		for _, writes := range []int{decided, written} {
			for _, fails := range []bool{false, true} {
				s := c.stage(t)
				crashThenWant := func(want string) {
					t.Helper()
					s.store.updatesLeft = writes
					if err := s.term.advance(t.Context(), s.canary()); !errors.Is(err, errDown) {
						t.Fatalf("before %q, the crash was not reached: %v", want, err)
					}
					s.restart()
					s.want("c", want)
				}
				s.plan("c", instant)
				crashThenWant("pending 40 True WaitingForTraffic")
				s.wantSplit(c.at40)
				s.call(5, 0)
				crashThenWant("pending 80 True WaitingForTraffic")
				s.wantSplit(c.at80)
				if fails {
					s.call(0, 5)
					crashThenWant("failed 0 False ThresholdExceeded")
					s.wantSplit(c.rolledBack)
					continue
				}
				s.call(5, 0)
				crashThenWant("pending 100 True WaitingForTraffic")
				s.call(5, 0)
				crashThenWant("succeeded 100 True Promoted")
				s.wantSplit(c.promoted)
			}
		}
	}
}

func TestCountsAndTimeOutlastARestart(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", "2h")
	s.want("c", "pending 40 True WaitingForTraffic")
	began := s.canary().Status.Rollout.StepBegan
	s.call(0, 3)
	s.want("c", "pending 40 True Progressing")
	s.restart()
	s.call(0, 1)
	s.want("c", "failed 0 False ThresholdExceeded")
	testkit.Same(t, "when the step began", s.canary().Status.Rollout.StepBegan, began)
}

func TestANewLeaderWaitsForTheRoutersCounts(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	s.call(1, 0)
	s.term.began = time.Now().Add(time.Hour)
	s.want("c", "pending 40 True Progressing")
}

func TestARollbackThatCannotBeWrittenSaysSoAndIsNotTakenBack(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	s.call(0, 1)
	s.store.onlyStatuses = true
	testkit.Same(t, "the write failed", errors.Is(s.term.advance(t.Context(), s.canary()), errDown), true)
	testkit.Same(t, "status", summary(s.canary()), "pending 40 False WriteFailed")
	s.store.onlyStatuses = false
	s.call(1000, 0)
	edit(s, "c", func(c *types.CanaryConfig) { c.Spec.FailureThreshold = 100 })
	s.want("c", "failed 0 False ThresholdExceeded")
	s.wantSplit("[new:0 old:100]")
}

func TestRoutesThatARolloutCanBeginWith(t *testing.T) {
	for _, c := range []struct {
		weights                 map[string]int
		weight                  int
		begun, next, rolledBack string
	}{
		{map[string]int{"old": 1}, 40, "[new:40 old:60]", "[new:80 old:20]", "[new:0 old:100]"},
		{map[string]int{"old": 9, "new": 1}, 10, "[new:1 old:9]", "[new:50 old:50]", "[new:0 old:100]"},
		{map[string]int{"old": 999, "new": 1}, 1, "[new:1 old:999]", "[new:41 old:59]", "[new:0 old:100]"},
		{map[string]int{"old": 50, "x": 50}, 40, "[new:20 old:30 x:50]", "[new:40 old:10 x:50]", "[new:0 old:50 x:50]"},
		{map[string]int{"old": 2, "x": 1}, 40, "[new:4 old:6 x:5]", "[new:8 old:2 x:5]", "[new:0 old:10 x:5]"},
	} {
		s := newStage(t, byWeights(c.weights))
		s.plan("c", instant)
		s.want("c", fmt.Sprintf("pending %d True WaitingForTraffic", c.weight))
		s.wantSplit(c.begun)
		s.call(1, 0)
		s.want("c", fmt.Sprintf("pending %d True WaitingForTraffic", c.weight+40))
		s.wantSplit(c.next)
		s.call(0, 1)
		s.want("c", "failed 0 False ThresholdExceeded")
		s.wantSplit(c.rolledBack)
	}
}

func TestARolloutWaitsForWhatItLacks(t *testing.T) {
	s := newRouteStage(t)
	route := get[*types.HTTPTrigger](s, "r")
	remove[*types.HTTPTrigger](s, "r")
	remove[*types.Function](s, "new")
	s.plan("c", instant)
	s.want("c", "pending False RouteNotFound")
	route.ResourceVersion, route.Spec.InvocationMode = "", "async"
	create(s, route)
	s.want("c", "pending False Unsupported")
	edit(s, "r", func(route *types.HTTPTrigger) { route.Spec.InvocationMode = "" })
	for _, ref := range []types.FunctionReference{{Name: "new"}, {Name: "old", Version: "old-v1"}, byWeights(map[string]int{"old": 0, "x": 1})} {
		s.reroute(ref)
		s.want("c", "pending False RouteUnfit")
	}
	s.reroute(types.FunctionReference{Name: "old", Alias: "live"})
	s.want("c", "pending False AliasNotFound")
	s.reroute(types.FunctionReference{Name: "old"})
	s.want("c", "pending False FunctionNotFound")
	create(s, &types.Function{ObjectMeta: named("new")})
	edit(s, "c", func(c *types.CanaryConfig) { c.Spec.Duration = "soon" })
	s.want("c", "pending False Invalid")
	edit(s, "c", func(c *types.CanaryConfig) { c.Spec.Duration, c.Spec.WeightIncrement = "", 0 })
	s.want("c", "pending 20 True WaitingForTraffic")
}

func TestChangesDuringARollout(t *testing.T) {
	for name, c := range map[string]struct {
		stage       func(*testing.T) *stage
		change      func(*stage)
		want, split string
	}{
		"the weights": {newRouteStage, func(s *stage) { s.reroute(byWeights(map[string]int{"old": 95, "new": 5})) },
			"aborted 40 False RouteChanged", "[new:5 old:95]"},
		"the route's functions": {newRouteStage, func(s *stage) { s.reroute(byWeights(map[string]int{"newer": 1})) },
			"aborted 40 False RouteUnfit", "[newer:1]"},
		"the route's path": {newRouteStage, func(s *stage) { edit(s, "r", func(r *types.HTTPTrigger) { r.Spec.RelativeURL = "/s" }) },
			"pending 80 True WaitingForTraffic", "[new:80 old:20]"},
		"the new function goes": {newRouteStage, func(s *stage) { remove[*types.Function](s, "new") },
			"failed 0 False FunctionNotFound", "[new:0 old:100]"},
		"the old function goes": {newRouteStage, func(s *stage) { remove[*types.Function](s, "old") },
			"pending 40 False FunctionNotFound", "[new:40 old:60]"},
		"the step": {newRouteStage, func(s *stage) { edit(s, "c", func(c *types.CanaryConfig) { c.Spec.WeightIncrement = 5 }) },
			"pending 45 True WaitingForTraffic", "[new:45 old:55]"},
		"another new function": {newRouteStage, func(s *stage) { edit(s, "c", func(c *types.CanaryConfig) { c.Spec.NewFunction = "newer" }) },
			"pending 40 True WaitingForTraffic", "[new:0 newer:40 old:60]"},
		"the new version goes": {newAliasStage, func(s *stage) { remove[*types.FunctionVersion](s, "old-v2") },
			"failed 0 False VersionNotFound", "old-v1"},
		"the alias": {newAliasStage, func(s *stage) {
			edit(s, "live", func(a *types.FunctionAlias) { a.Spec = types.FunctionAliasSpec{FunctionName: "old", Version: "old-v2"} })
		}, "aborted 40 False RouteUnfit", "old-v2"},
		"the route leaves the alias": {newAliasStage, func(s *stage) { s.reroute(byWeights(map[string]int{"old": 1})) },
			"aborted 40 False RouteChanged", "[old:1]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.stage(t)
			s.plan("c", instant)
			s.want("c", "pending 40 True WaitingForTraffic")
			s.call(1, 0)
			c.change(s)
			s.want("c", c.want)
			s.wantSplit(c.split)
		})
	}
}

func TestAnEndedRolloutLeavesTheRouteAlone(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	s.call(0, 1)
	s.want("c", "failed 0 False ThresholdExceeded")
	s.reroute(byWeights(map[string]int{"old": 1, "new": 1}))
	edit(s, "c", func(c *types.CanaryConfig) { c.Spec.FailureThreshold = 100 })
	s.restart()
	s.want("c", "failed 0 False ThresholdExceeded")

	s.plan("fissions", instant)
	theirs := get[*types.CanaryConfig](s, "fissions")
	theirs.Status.Phase = types.CanarySucceeded
	_, err := s.client.CanaryConfigs("").UpdateStatus(t.Context(), theirs)
	testkit.Must(t, err)
	s.want("fissions", "succeeded 100 True EndedElsewhere")
	s.wantSplit("[new:1 old:1]")
}

func TestCanariesOfOneRouteTakeTurns(t *testing.T) {
	s := newRouteStage(t)
	s.plan("c", instant)
	s.want("c", "pending 40 True WaitingForTraffic")
	s.to = "newer"
	s.plan("second", instant)
	s.want("second", "pending False RouteBusy")
	s.call(0, 1)
	s.want("c", "failed 0 False ThresholdExceeded")
	s.want("second", "pending 40 True WaitingForTraffic")
	s.wantSplit("[new:0 newer:40 old:60]")
}

func TestRunCanBeCalledForEachTerm(t *testing.T) {
	s := newRouteStage(t)
	var following sync.WaitGroup
	t.Cleanup(following.Wait)
	following.Go(func() { _ = s.term.config.Mirror.Run(t.Context()) })
	s.plan("c", "2h")
	for _, want := range []string{"pending 40 True WaitingForTraffic", "pending 40 True Progressing", "failed 0 False ThresholdExceeded"} {
		ctx, end := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { s.term.Run(ctx) })
		testkit.Eventually(t, func() error {
			if got := summary(s.canary()); got != want {
				return fmt.Errorf("the status is %q, not %q", got, want)
			}
			return nil
		})
		end()
		running.Wait()
		s.call(0, 2)
	}
}
