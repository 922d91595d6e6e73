package async

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func newCall(function string, size int) Call {
	return Call{ID: NewID(), Namespace: "team", Function: types.FunctionReference{Name: function}, Origin: OriginRequest, Body: make([]byte, size)}
}

func newLetter(function, id string, body []byte) Letter {
	return Letter{
		Call:    delivery.Call{ID: id, Namespace: "team", Function: types.FunctionReference{Name: function}, Body: body, Origin: "watch/pods"},
		Outcome: delivery.Outcome{Verdict: delivery.Failed, Err: errors.New("no"), Failures: 2, Status: 500},
	}
}

func claimOne(t *testing.T, q *Queue, function string) (claim *Claim) {
	t.Helper()
	consumer := q.Consumer(Function{Namespace: "team", Name: function})
	testkit.Eventually(t, func() (err error) {
		if claim, _, err = consumer.Next(t.Context()); claim == nil {
			return fmt.Errorf("no call is queued: %w", err)
		}
		return nil
	})
	return claim
}

func awaitMessages(t *testing.T, q *Queue, streams string, want uint64) {
	t.Helper()
	testkit.Eventually(t, func() error {
		stream, err := q.Broker.Existing(t.Context(), streams+"team")
		if err == nil && stream.CachedInfo().State.Msgs != want {
			return fmt.Errorf("%s has %d messages, not %d", streams, stream.CachedInfo().State.Msgs, want)
		}
		return err
	})
}

func wantFull(t *testing.T, err error, setting string) {
	t.Helper()
	if !apierrors.IsTooManyRequests(err) || !strings.Contains(err.Error(), setting) {
		t.Fatalf("want a refusal that names %s, got %v", setting, err)
	}
}

func TestAFullQueueRefusesOnlyItsOwnFunctionAndDropsNothing(t *testing.T) {
	t.Parallel()
	q, first := &Queue{Broker: brokertest.New(t).Client, MaxCalls: 2}, newCall("a", 1)
	for _, call := range []Call{first, first, newCall("a", 1)} {
		testkit.Must(t, q.Enqueue(t.Context(), call))
	}
	third := newCall("a", 1)
	wantFull(t, q.Enqueue(t.Context(), third), "--max-queued-calls")
	wantFull(t, q.push(t.Context(), &third), "--max-queued-calls") // As if two routers had admitted a call at once.
	testkit.Must(t, q.Enqueue(t.Context(), newCall("b", 1)))

	awaitMessages(t, q, callStreams, 3)
	found, err := q.LookUp(t.Context(), "team", first.ID)
	testkit.Must(t, err)
	testkit.Same(t, "state", found.State, wire.CallQueued)
	if _, err := q.LookUp(t.Context(), "other", first.ID); !apierrors.IsNotFound(err) {
		t.Errorf("another namespace finds the call: %v", err)
	}
}

func TestOneFunctionCannotTakeAllTheBytes(t *testing.T) {
	t.Parallel()
	q := &Queue{Broker: brokertest.New(t).Client, MaxCalls: 100, MaxSize: 1 << 20}
	for name, add := range map[string]func(function string) error{
		"calls": func(function string) error { return q.Enqueue(t.Context(), newCall(function, 100<<10)) },
		"letters": func(function string) error {
			return q.Bury(t.Context(), newLetter(function, NewID(), make([]byte, 100<<10)))
		},
	} {
		for range 6 {
			testkit.Must(t, add("greedy"))
		}
		wantFull(t, add("greedy"), "the rest is kept")
		for i := range 4 {
			testkit.Must(t, add(fmt.Sprint(name, i)))
		}
		wantFull(t, add("late"), "have reached 1Mi, the limit of --max-queue-size")
	}
	awaitMessages(t, q, callStreams, 10)
	awaitMessages(t, q, letterStreams, 10)
}

func TestOutcomesMakeRoomAndNeverGoBack(t *testing.T) {
	t.Parallel()
	q := &Queue{Broker: brokertest.New(t).Client, MaxCalls: 100, MaxSize: 1 << 20}
	var calls []Call
	for range 20 {
		call := newCall("a", 0)
		progress := NewProgress(&call)
		progress.Observe(delivery.Outcome{Verdict: delivery.Succeeded, Status: 200, Body: make([]byte, maxKeptReply+1)})
		progress.State, calls = wire.CallSucceeded, append(calls, call)
		testkit.Must(t, q.Note(t.Context(), progress))
	}
	if _, err := q.LookUp(t.Context(), "team", calls[0].ID); !apierrors.IsNotFound(err) {
		t.Errorf("the oldest outcome is still kept: %v", err)
	}
	testkit.Must(t, q.Enqueue(t.Context(), calls[19]))
	found, err := q.LookUp(t.Context(), "team", calls[19].ID)
	testkit.Must(t, err)
	if found.State != wire.CallSucceeded || len(found.Reply.Binary) != maxKeptReply || !found.Reply.Truncated {
		t.Errorf("the call is %s, with %d bytes of reply", found.State, len(found.Reply.Binary))
	}
	if _, _, err := claimOne(t, q, "a").Read(t.Context()); !errors.Is(err, ErrSettled) {
		t.Errorf("a call that has succeeded is to be made again: %v", err)
	}
}

func TestALetterLargerThanAMessageIsKeptAndRedrivenWhole(t *testing.T) {
	t.Parallel()
	own, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), MaxPayload: 128 << 10})
	testkit.Must(t, err)
	own.Start()
	defer own.Shutdown()
	q := &Queue{MaxCalls: 1, MaxSize: 16 << 20, Broker: broker.New(broker.Through("a user's", func(context.Context) (net.Conn, error) { return own.InProcessConn() }))}
	defer q.Broker.Close()

	letter := newLetter("a", "any.text/>*", make([]byte, 1<<20))
	_, _ = rand.Read(letter.Call.Body)
	letter.Call.Header = http.Header{"Nats-Rollup": {"all"}, "Latin": {"caf\xe9", ""}, "Cookie": {"secret"}}
	testkit.Must(t, q.Bury(t.Context(), letter))
	testkit.Must(t, q.Bury(t.Context(), letter))
	awaitMessages(t, q, letterStreams, 18)
	shown, err := q.Letter(t.Context(), "team", letter.Call.ID)
	testkit.Must(t, err)
	testkit.Same(t, "cookie", shown.Request.Header.Get("Cookie"), "(hidden)")

	// Both rounds are within the broker's window for duplicates.
	for range 2 {
		testkit.Must(t, q.Redrive(t.Context(), "team", letter.Call.ID))
		awaitMessages(t, q, letterStreams, 0)
		claim := claimOne(t, q, "a")
		call, progress, err := claim.Read(t.Context())
		testkit.Must(t, err)
		testkit.Same(t, "headers", call.Header, letter.Call.Header)
		if call.ID != letter.Call.ID || progress.Attempts != 0 || !bytes.Equal(call.Body, letter.Call.Body) {
			t.Fatalf("call %q has %d attempts and %d bytes", call.ID, progress.Attempts, len(call.Body))
		}
		progress.State, progress.Attempts = wire.CallFailed, 3
		testkit.Must(t, q.BuryCall(t.Context(), *call, progress.Invocation))
		testkit.Must(t, q.Note(t.Context(), progress))
		wantFull(t, q.Redrive(t.Context(), "team", call.ID), "--max-queued-calls")
		claim.Finish(t.Context())
		awaitMessages(t, q, callStreams, 0)
	}
	testkit.Must(t, q.Purge(t.Context(), "team", letter.Call.ID))
	awaitMessages(t, q, letterStreams, 0)
}

func TestLettersAreListedInPagesAndPurgedByFunction(t *testing.T) {
	t.Parallel()
	q := &Queue{Broker: brokertest.New(t).Client, MaxCalls: 100}
	list := func(function string) (pages []string) {
		for after := uint64(0); after != 0 || pages == nil; {
			page, err := q.Letters(t.Context(), "team", function, after, 2)
			testkit.Must(t, err)
			ids := ""
			for _, letter := range page.Items {
				ids += letter.ID
			}
			pages, after = append(pages, ids), page.Next
		}
		return pages
	}
	testkit.Same(t, "at first", list(""), []string{""})
	for i, function := range []string{"a", "b", "a", "a"} {
		testkit.Must(t, q.Bury(t.Context(), newLetter(function, fmt.Sprint(i), make([]byte, i*maxPart/2))))
	}
	testkit.Same(t, "all", list(""), []string{"01", "23"})
	testkit.Same(t, "those of a", list("a"), []string{"02", "3"})
	purged, err := q.PurgeAll(t.Context(), "team", "a")
	testkit.Must(t, err)
	testkit.Same(t, "purged", purged, 3)
	awaitMessages(t, q, letterStreams, 1)
	found, err := q.LookUp(t.Context(), "team", "1")
	testkit.Must(t, err)
	testkit.Same(t, "the outcome that the letter gives", found.State, wire.CallFailed)
}

func TestARecordOfAnotherVersionIsRefused(t *testing.T) {
	data, err := encode(record{}, nil)
	testkit.Must(t, err)
	for end := range data {
		if _, err := decode(data[:end], new(record)); err == nil {
			t.Errorf("%q is accepted", data[:end])
		}
	}
	data[0]++
	if _, err := decode(data, new(record)); err == nil || !strings.Contains(err.Error(), "has version 2") {
		t.Error(err)
	}
}
