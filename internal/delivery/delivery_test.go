package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// courierTo returns a courier to a router that gives these answers in turn.
func courierTo(t *testing.T, answers ...http.HandlerFunc) *Courier {
	var next atomic.Int32
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(types.HeaderRequestID, "1")
		answers[next.Add(1)-1](w, r)
	}))
	courier := NewCourier(t.Context(), router.URL, tokens.Of("role"))
	t.Cleanup(func() {
		courier.Close()
		router.Close()
		testkit.Same(t, "the requests", int(next.Load()), len(answers))
	})
	return courier
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func report(status int, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(types.HeaderComponent, "router")
		_ = httpapi.WriteJSON(w, status, types.InvocationError{Reason: reason, Message: reason})
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func aCall() Call {
	return Call{Namespace: "team", Function: types.FunctionReference{Name: "f"}, ID: "id"}
}

func TestWhoseFaultAnAttemptIs(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   Verdict
	}{
		"any 2xx":            {answer(204), Succeeded},
		"a redirect":         {answer(302), Failed},
		"the function's 429": {answer(429), Failed},
		"a timeout":          {report(504, "function_timeout"), Failed},
		"a crash":            {report(502, "function_error"), Failed},
		"half a reply": {func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			hangUp(w, r)
		}, Failed},
		"a full router":       {report(429, "capacity_exceeded"), Unreached},
		"no such function":    {report(404, "function_not_found"), Unreached},
		"code that is broken": {report(500, "specialization_failed"), Unreached},
		"a router that is stopping": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Del(types.HeaderRequestID)
			w.WriteHeader(http.StatusServiceUnavailable)
		}, Unreached},
		"a router that dies": {hangUp, Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := courierTo(t, test.answer).attempt(new(aCall()), 1)
			if outcome.Verdict != test.want || (outcome.Err == nil) != (test.want == Succeeded) {
				t.Errorf("got %v (%v), want %v", outcome.Verdict, outcome.Err, test.want)
			}
		})
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	testkit.Same(t, "no router", NewCourier(t.Context(), gone.URL, nil).attempt(new(aCall()), 1).Verdict, Unreached)
}

func TestOnlyTheFunctionsFailuresAreCounted(t *testing.T) {
	var attempts []string
	noting := func(answer http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			attempts = append(attempts, r.Header.Get(wire.HeaderDeliveryID)+r.Header.Get(wire.HeaderDeliveryAttempt))
			answer(w, r)
		}
	}
	courier := courierTo(t, noting(report(429, "capacity_exceeded")), noting(answer(500)), noting(report(404, "function_not_found")), noting(answer(503)))
	outcome, final := courier.Deliver(t.Context(), aCall(), Policy{Retries: 1})
	testkit.Same(t, "the outcome", fmt.Sprint(final, outcome.Status, outcome.Failures), "true 503 2")
	testkit.Same(t, "the attempts", attempts, []string{"id1", "id1", "id2", "id2"})
}

func TestALostCallIsMadeAgainUnlessThatIsForbidden(t *testing.T) {
	outcome, _ := courierTo(t, hangUp, answer(200)).Deliver(t.Context(), aCall(), Policy{})
	testkit.Same(t, "at least once", outcome.Verdict, Succeeded)

	// On a connection that has been used, net/http repeats what it takes for idempotent.
	for _, call := range []Call{{}, {Method: http.MethodGet}, {Header: http.Header{"Idempotency-Key": {"1"}}}} {
		courier := courierTo(t, answer(200), hangUp)
		courier.Deliver(t.Context(), aCall(), Policy{})
		if outcome := courier.Attempt(call, 0); outcome.Verdict != Interrupted {
			t.Errorf("at most once, %+v gives %+v", call, outcome)
		}
	}
}

func TestStoppingLetsTheCallInFlightFinishAndStartsNoOther(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	slots := make(chan struct{}, 1)
	courier := courierTo(t, func(w http.ResponseWriter, _ *http.Request) {
		stop()
		w.WriteHeader(http.StatusTeapot)
	})
	outcome, final := courier.Deliver(ctx, aCall(), Policy{Retries: 5, Slots: slots})
	testkit.Same(t, "the outcome", fmt.Sprint(final, outcome.Status, len(slots)), "false 418 0")
}

func TestWhatTheRouterIsSent(t *testing.T) {
	call := aCall()
	call.Method, call.Target, call.Body = http.MethodPut, "/a%2Fb?c=d", []byte("body")
	call.Header = http.Header{"Authorization": {"the caller's"}, "x-fission-invoke-mode": {"async"}, "x-fission-delivery-id": {"forged"}}
	outcome, _ := courierTo(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, r.Method, r.RequestURI, string(body), r.Header["Authorization"], r.Header[wire.HeaderCallerAuthorization],
			r.Header[wire.HeaderInvokeMode], r.Header[wire.HeaderDeliveryID])
	}).Deliver(t.Context(), call, Policy{})
	testkit.Same(t, "the request", string(outcome.Body), "PUT /v2/invoke/team/f/a%2Fb?c=d body [Bearer role] [the caller's] [] [id]\n")
}

func TestARequestThatCannotBeMadeIsNotTriedForEver(t *testing.T) {
	for _, call := range []Call{{Header: http.Header{"A": {"b\nc"}}}, {Header: http.Header{"a b": {"c"}}}, {Target: "/%zz"}, {Method: "A B"}} {
		if outcome, final := courierTo(t).Deliver(t.Context(), call, Policy{}); !final || outcome.Verdict != Failed {
			t.Errorf("%+v gives %+v", call, outcome)
		}
	}
}

func TestALongReplyIsMarked(t *testing.T) {
	for size, want := range map[int]bool{MaxReply: false, MaxReply + 1: true} {
		outcome, _ := courierTo(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", size)) }).Deliver(t.Context(), aCall(), Policy{})
		if outcome.Verdict != Succeeded || len(outcome.Body) != MaxReply || outcome.Truncated != want {
			t.Errorf("of %d bytes, %d are kept, and Truncated is %t", size, len(outcome.Body), outcome.Truncated)
		}
	}
}

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	backoff := Backoff{Base: time.Second, Cap: 5 * time.Second}
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 3: 4 * time.Second, 4: 5 * time.Second, math.MaxInt32: 5 * time.Second} {
		testkit.Same(t, fmt.Sprint("after ", failures), backoff.After(failures), want)
	}
	testkit.Same(t, "with no cap to speak of", Backoff{Base: time.Hour, Cap: math.MaxInt64}.After(1000), math.MaxInt64)
	if backoff.Jitter = true; backoff.After(2) < time.Second || backoff.After(2) > 2*time.Second {
		t.Error("jitter has taken more than half, or has added")
	}
}

func TestOnceStoppedOnlyABrokerThatIsAwayIsWaitedFor(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	always := func(error) bool { return true }
	failures := func(errs ...error) func(context.Context) error {
		return func(ctx context.Context) error {
			if len(errs) == 0 {
				return ctx.Err()
			}
			defer func() { errs = errs[1:] }()
			return errs[0]
		}
	}
	away, full := httpapi.Unavailablef("away"), errors.New("full")
	testkit.Must(t, courierTo(t).Persist(t.Context(), failures(full), always))
	testkit.Must(t, courierTo(t).Persist(stopped, failures(away, away), always))
	if err := courierTo(t).Persist(stopped, failures(away, full), always); !errors.Is(err, full) {
		t.Errorf("a full queue gives: %v", err)
	}
	if err := NewCourier(stopped, "", nil).Persist(stopped, failures(away), always); !errors.Is(err, away) {
		t.Errorf("with no patience left, it gives: %v", err)
	}
}
