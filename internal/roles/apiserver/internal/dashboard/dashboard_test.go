package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

func TestTicketsExpireAndAreForgotten(t *testing.T) {
	issued, now := newTickets(), time.Now()
	early, late := issued.issue(now), issued.issue(now)
	testkit.Must(t, issued.spend(early.Value, now.Add(ticketLife-time.Second)))
	if err := issued.spend(late.Value, now.Add(ticketLife)); !errors.Is(err, errTicketVoid) {
		t.Errorf("an expired ticket gives %v", err)
	}
	issued.issue(now)
	issued.issue(now.Add(2 * ticketLife))
	testkit.Same(t, "tickets kept", len(issued.expiries), 1)
}

func TestASessionIsBoundToItsExpiryAndTheTokens(t *testing.T) {
	key, now := sessionKeys{tokens.Of("admin"), tokens.Of("role")}, time.Unix(1_000_000, 0)
	session := key.open(now.Add(time.Second))
	testkit.Same(t, "in time", key.accepts(session, now), true)
	testkit.Same(t, "too late", key.accepts(session, now.Add(time.Second)), false)
	testkit.Same(t, "prolonged", key.accepts(strings.Replace(session, "1000001", "2000001", 1), now), false)
	testkit.Same(t, "during a rotation", sessionKeys{tokens.Of("new", "admin"), tokens.Of("newer", "role")}.accepts(session, now), true)
	testkit.Same(t, "with a new role token", sessionKeys{tokens.Of("admin"), tokens.Of("new")}.accepts(session, now), false)
	testkit.Same(t, "with a new token", sessionKeys{tokens.Of("new"), tokens.Of("role")}.accepts(session, now), false)
	testkit.Same(t, "with no tokens", sessionKeys{nil}.accepts(signSession("", now.Add(time.Second)), now), false)
}

func TestConditionsBecomeAPhase(t *testing.T) {
	ready := metav1.Condition{Type: types.ConditionReady, Status: metav1.ConditionTrue}
	for phase, conditions := range map[string][]metav1.Condition{
		"pending":  nil,
		"ready":    {ready},
		"degraded": {ready, {Type: types.ConditionInstancesHealthy, Status: metav1.ConditionFalse}},
		"building": {{Type: types.ConditionReady, Status: metav1.ConditionFalse, Reason: types.ReasonBuildQueued}},
		"failing":  {{Type: types.ConditionReady, Status: metav1.ConditionFalse, Reason: types.ReasonBuildFailed}},
	} {
		fn := &types.Function{}
		fn.Status.Conditions = conditions
		testkit.Same(t, "phase", stateOf(fn).Phase, phase)
		fn.Generation++
		testkit.Same(t, "after a change", stateOf(fn).Phase, "pending")
	}
}

func TestACallSaysWhyItsReplyIsNotWhole(t *testing.T) {
	for cut, finish := range map[string]http.HandlerFunc{
		"":       func(http.ResponseWriter, *http.Request) {},
		"size":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 2*maxReplyBody)) },
		"time":   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"broken": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		synctest.Test(t, func(t *testing.T) {
			d := New(Config{Log: slog.New(slog.DiscardHandler), Invoke: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, "begun")
				finish(w, r)
			})})
			result, err := d.call(callOf(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"method":"GET"}`)), "hello"))
			testkit.Must(t, err)
			testkit.Same(t, "cause", result.(callResult).Cut, cut)
			testkit.Same(t, "start of the body", result.(callResult).Text[:5], "begun")
		})
	}
}

func callOf(r *http.Request, function string) *http.Request {
	route := chi.NewRouteContext()
	route.URLParams.Add("name", function)
	return r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, route))
}
