package dispatcher

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func TestOnlyTheFunctionsFailuresCountAndTheyOutlastARestart(t *testing.T) {
	p := newPlatform(t)
	p.create("a", `"invocation":{"retry":{"backoffBase":"1ms"},"onFailure":{"topic":"failed"}}`)
	id := p.enqueue("a", "order")
	_, stop := p.start()
	p.next("a", 1).status <- unreachable
	p.next("a", 1).status <- 500
	p.next("a", 2)
	p.await(id, wire.CallRunning, "")
	stop()
	p.start()
	p.next("a", 2).status <- 404
	p.next("a", 3).status <- 503
	p.await(id, wire.CallFailed, wire.ReasonAttemptsExhausted)
	testkit.Same(t, "letter", p.letters(1)[0].ID, id)

	var got map[string]any
	testkit.Must(t, json.Unmarshal([]byte(p.lastPublished("failed")), &got))
	delete(got, "acceptedAt")
	delete(got, "updatedAt")
	testkit.Same(t, "envelope", got, map[string]any{
		"version": 1.0, "invocationId": id, "namespace": "team", "function": "a", "state": "failed", "attempts": 3.0,
		"reason": "attempts_exhausted", "error": `function "a" answered 503 Service Unavailable`,
		"request": map[string]any{"method": "POST", "target": "/", "body": "order"},
		"reply":   map[string]any{"status": 503.0, "contentType": "text/plain; charset=utf-8", "body": "reply"},
	})
}

func TestAResultWaitsForABrokerThatIsAway(t *testing.T) {
	p := newPlatform(t)
	p.create("a", `"invocation":{"onSuccess":{"function":{"name":"b"}}}`)
	p.create("b", ``)
	p.start()
	id := p.enqueue("a", "")
	attempt := p.next("a", 1)
	p.broker.Stop()
	attempt.status <- 200
	p.broker.Start()
	p.next("b", 1)
	p.await(id, wire.CallSucceeded, "")
}

func TestNeitherASlowFunctionNorACallThatBacksOffHoldsUpOthers(t *testing.T) {
	p := newPlatform(t)
	p.create("slow", `"concurrency":2`)
	p.create("flaky", `"concurrency":1,"invocation":{"retry":{"backoffBase":"1h"}}`)
	p.start()
	for range 3 {
		p.enqueue("slow", "")
	}
	first, _ := p.next("slow", 1), p.next("slow", 1)
	resting, other := p.enqueue("flaky", ""), p.enqueue("flaky", "")
	p.next("flaky", 1).status <- 500
	p.next("flaky", 1).status <- 200
	p.await(other, wire.CallSucceeded, "")
	if p.await(resting, wire.CallRetrying, "").NextAttemptAt.IsZero() {
		t.Error("the outcome does not say when the next attempt is")
	}
	first.status <- 200
	p.next("slow", 1)
}

func TestReplicasShareTheWorkAndKeepNothingForAnIdleFunction(t *testing.T) {
	p := newPlatform(t)
	p.create("a", `"concurrency":1`)
	one, _ := p.start()
	two, _ := p.start()
	p.enqueue("a", "")
	p.enqueue("a", "")
	first, second := p.next("a", 1), p.next("a", 1)
	if first.id == second.id {
		t.Error("both replicas have the same call")
	}
	first.status <- 200
	second.status <- 200
	for _, role := range []*Role{one, two} {
		testkit.Eventually(t, func() error {
			role.mu.Lock()
			defer role.mu.Unlock()
			if len(role.lanes) > 0 {
				return fmt.Errorf("these have a lane: %v", role.lanes)
			}
			return nil
		})
	}
	p.enqueue("a", "")
	p.next("a", 1)
}

func TestACallThatExpiresOrLosesItsFunctionIsADeadLetter(t *testing.T) {
	p := newPlatform(t)
	p.mirrored = newStore(t) // A mirror that never hears of any function.
	p.create("old", `"invocation":{"maxAge":"1ns"}`)
	p.create("doomed", ``)
	p.start()
	p.await(p.enqueue("old", ""), wire.CallFailed, wire.ReasonExpired)

	id := p.enqueue("doomed", "")
	attempt := p.next("doomed", 1)
	testkit.Must(t, client.Of[*types.Function](p.client, "team").Delete(t.Context(), "doomed", metav1.Preconditions{}))
	attempt.status <- unreachable
	p.await(id, wire.CallFailed, wire.ReasonFunctionNotFound)
	p.letters(2)
}

func TestACycleOfDestinationsEndsInADeadLetter(t *testing.T) {
	p := newPlatform(t)
	p.create("a", `"invocation":{"onSuccess":{"function":{"name":"a"}}}`)
	p.start()
	earlier := p.enqueue("a", "")
	p.next("a", 1).status <- 200
	for range maxDepth {
		attempt := p.next("a", 1)
		if !strings.HasPrefix(attempt.body, `{"version":1,"invocationId":"`+earlier) {
			t.Fatalf("the result of %s is %.100s", earlier, attempt.body)
		}
		earlier = attempt.id
		attempt.status <- 200
	}
	testkit.Same(t, "reason", p.letters(1)[0].Reason, wire.ReasonChainTooLong)
}

func TestAResultThatItsDestinationRefusesCanBeRedriven(t *testing.T) {
	p := newPlatform(t)
	p.queue.MaxCalls, p.topics.MaxSize = 1, 100
	p.create("own", `"invocation":{"onSuccess":{"function":{"name":"own"}}}`) // Its queue is full with the call itself.
	p.create("a", `"invocation":{"onSuccess":{"topic":{"topic":"done"}}}`)
	_, stop := p.start()
	for _, function := range []string{"own", "a"} {
		id := p.enqueue(function, "")
		p.next(function, 1).status <- 200
		p.await(id, wire.CallSucceeded, "")
	}
	letters := p.letters(2)
	for _, letter := range letters {
		testkit.Same(t, "reason", letter.Reason, wire.ReasonDestinationRefused)
	}
	stop()
	p.queue.MaxCalls, p.topics = 100, &topics.Topics{Broker: p.broker.Client, MaxSize: 1 << 20}
	p.start()
	testkit.Must(t, p.queue.Redrive(t.Context(), "team", letters[1].ID))
	p.await(letters[1].ID, wire.CallSucceeded, "")
	if published := p.lastPublished("done"); !strings.Contains(published, `"function":"a","state":"succeeded"`) {
		t.Errorf("the topic has %s", published)
	}
}

func TestAFailedCallWaitsForRoomAmongTheDeadLetters(t *testing.T) {
	p := newPlatform(t)
	p.queue.MaxSize = 1 << 20
	p.create("a", `"concurrency":1,"invocation":{"retry":{"maxAttempts":1}}`)
	testkit.Must(t, p.queue.Bury(t.Context(), async.Letter{
		Call: delivery.Call{ID: "large", Namespace: "team", Function: types.FunctionReference{Name: "b"}, Body: make([]byte, 1000<<10)},
	}))
	p.start()
	id := p.enqueue("a", strings.Repeat("x", 100<<10))
	p.next("a", 1).status <- 500
	p.await(id, wire.CallRetrying, wire.ReasonAttemptsExhausted)
	other := p.enqueue("a", "")
	p.next("a", 1).status <- 200
	p.await(other, wire.CallSucceeded, "")
	testkit.Must(t, p.queue.Purge(t.Context(), "team", "large"))
	testkit.Same(t, "attempts", p.await(id, wire.CallFailed, wire.ReasonAttemptsExhausted).Attempts, 1)
	testkit.Same(t, "letter", p.letters(1)[0].ID, id)
}

func TestAFailureShowsThoughTheBrokerCannotReserveTheDeadLetters(t *testing.T) {
	p := newPlatform(t)
	p.queue.MaxSize = 1 << 59 // Half of what the broker can reserve. The calls take that, and the outcomes some more.
	p.create("a", `"invocation":{"retry":{"maxAttempts":1}}`)
	p.start()
	id := p.enqueue("a", "")
	p.next("a", 1).status <- 500
	testkit.Same(t, "attempts", p.await(id, wire.CallRetrying, wire.ReasonAttemptsExhausted).Attempts, 1)
	err := p.queue.Bury(t.Context(), async.Letter{Call: delivery.Call{ID: "x", Namespace: "team", Function: types.FunctionReference{Name: "a"}}})
	if !strings.Contains(fmt.Sprint(err), "raise its max_file_store") {
		t.Errorf("burying gives: %v", err)
	}
}

func TestARedrivenMessageAnswersToItsResponseTopic(t *testing.T) {
	p := newPlatform(t)
	p.create("a", ``)
	p.start()
	testkit.Must(t, p.queue.Bury(t.Context(), async.Letter{
		Call:       delivery.Call{ID: "uid-7", Namespace: "team", Function: types.FunctionReference{Name: "a"}, Body: []byte("message"), Origin: "mqtrigger/orders"},
		ReplyTopic: "answers", Outcome: delivery.Outcome{Failures: 4},
	}))
	testkit.Must(t, p.queue.Redrive(t.Context(), "team", "uid-7"))
	p.next("a", 1).status <- longReply // It is not published in part.
	p.await("uid-7", wire.CallFailed, wire.ReasonAttemptsExhausted)
	testkit.Same(t, "the error", p.letters(1)[0].Error, `function "a" succeeded, but its reply is too large for topic "answers"`)

	testkit.Must(t, p.queue.Redrive(t.Context(), "team", "uid-7"))
	attempt := p.next("a", 1)
	testkit.Same(t, "call", attempt.id+" "+attempt.body, "uid-7 message")
	attempt.status <- 200
	p.await("uid-7", wire.CallSucceeded, "")
	testkit.Same(t, "reply", p.lastPublished("answers"), "reply")
}
