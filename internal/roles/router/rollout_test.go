package router

import (
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// rollingOut returns a router with a canary for the function "new" on the route "shop", and a way to end a call.
func rollingOut() (*Router, func(route, function string, end func(*account)) func()) {
	r := &Router{}
	canary := &types.CanaryConfig{ObjectMeta: metav1.ObjectMeta{UID: "c"}}
	canary.Status.Rollout = &types.CanaryRollout{Trigger: "shop", NewFunction: "new"}
	r.meters.Rollouts.Follow(k8stypes.NamespacedName{Name: "c"}, canary)
	return r, func(route, function string, end func(*account)) func() {
		ref := &types.FunctionReference{Type: types.ReferenceByWeights}
		target := resolver.Target{Function: &types.Function{ObjectMeta: metav1.ObjectMeta{Name: function}}}
		c := &call{route: &routes.Route{Trigger: &types.HTTPTrigger{ObjectMeta: metav1.ObjectMeta{Name: route}}}}
		return func() {
			r.enterRollout(c, ref, target)
			end(&c.account)
			c.settle()
		}
	}
}

func answered(status int, unheard bool) func(*account) {
	result := proxy.Result{Outcome: proxy.Answered}
	result.Head.At, result.Head.Status, result.Head.Unheard = time.Now(), status, unheard
	return func(a *account) { a.noteFunctionReply(result) }
}

func TestWhatACanaryIsJudgedBy(t *testing.T) {
	refused := func(status int, reason string) func(*account) {
		return func(a *account) { a.notePlatformReply(status, reason) }
	}
	success, failure, nothing := traffic.Tally{Calls: 1}, traffic.Tally{Calls: 1, Failures: 1}, traffic.Tally{}
	for name, c := range map[string]struct {
		route, function string
		end             func(*account)
		want            traffic.Tally
	}{
		"its 404":               {"shop", "new", answered(404, false), success},
		"its 503":               {"shop", "new", answered(503, false), failure},
		"a timeout":             {"shop", "new", refused(504, "function_timeout"), failure},
		"no capacity":           {"shop", "new", refused(429, "capacity_exceeded"), failure},
		"a caller who left":     {"shop", "new", answered(200, true), nothing},
		"a body that broke off": {"shop", "new", refused(400, "client_disconnect"), nothing},
		"no pool manager":       {"shop", "new", refused(503, reasonNoManager), nothing},
		"a lost instance":       {"shop", "new", refused(503, reasonInstanceLost), nothing},
		"the old function":      {"shop", "old", answered(500, false), nothing},
		"another route":         {"other", "new", answered(500, false), nothing},
	} {
		r, prepare := rollingOut()
		prepare(c.route, c.function, c.end)()
		outbox, got := traffic.Outbox{Meters: &r.meters}, nothing
		outbox.Cut(time.Now())
		for _, batch := range outbox.After(0, time.Now()) {
			got.Add(batch.Rollouts[0].Current)
		}
		testkit.Same(t, name, got, c.want)
	}
}

func TestCountingForACanaryAllocatesNothing(t *testing.T) {
	_, prepare := rollingOut()
	testkit.Same(t, "allocations", testing.AllocsPerRun(1000, prepare("shop", "new", answered(http.StatusOK, false))), 0)
}
