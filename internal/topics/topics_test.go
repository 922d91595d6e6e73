package topics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/nats-io/nats.go/jetstream"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// fixture has topics that hold about ten of the messages that fill publishes.
type fixture struct {
	*testing.T
	*Topics
	name Name
	// stored is the namespace's triggers. Nil stands for a namespace that cannot be read.
	stored atomic.Pointer[[]*types.MessageQueueTrigger]
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, Topics: &Topics{Broker: brokertest.New(t).Client, MaxSize: 12 << 10}, name: Name{"default", "t"}}
	f.store()
	return f
}

func (f *fixture) store(triggers ...*types.MessageQueueTrigger) { f.stored.Store(&triggers) }

func (f *fixture) triggers(context.Context, string) ([]*types.MessageQueueTrigger, error) {
	if stored := f.stored.Load(); stored != nil {
		return *stored, nil
	}
	return nil, errors.New("forbidden")
}

func (f *fixture) serveRoom() {
	js, err := f.Broker.JetStream(f.Context())
	testkit.Must(f, err)
	var serving sync.WaitGroup
	serving.Go(func() { f.ServeRoom(f.Context(), f.triggers) })
	f.Cleanup(serving.Wait)
	testkit.Eventually(f, func() error {
		_, err := js.Conn().Request(roomSubject, []byte("{}"), time.Second)
		return err
	})
}

func aTrigger(topic string) *types.MessageQueueTrigger {
	return &types.MessageQueueTrigger{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "reader", UID: "u"},
		Spec:       types.MessageQueueTriggerSpec{Topic: topic, FunctionReference: types.FunctionReference{Name: "f"}},
	}
}

// bind gives aTrigger a consumer at the topic's end.
func (f *fixture) bind() jetstream.Consumer {
	stream, err := f.Stream(f.Context(), f.name)
	testkit.Must(f, err)
	consumer, err := stream.CreateConsumer(f.Context(), jetstream.ConsumerConfig{
		Durable: "c", DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(time.Now()),
		Metadata: map[string]string{TriggerKey: "reader", TriggerUIDKey: "u"},
	})
	testkit.Must(f, err)
	f.store(aTrigger(f.name.Topic))
	return consumer
}

func (f *fixture) consume(consumer jetstream.Consumer, wantSequence uint64) {
	f.Helper()
	message, err := consumer.Next()
	testkit.Must(f, err)
	place, err := message.Metadata()
	testkit.Must(f, err)
	testkit.Same(f, "the message consumed", place.Sequence.Stream, wantSequence)
	testkit.Must(f, message.DoubleAck(f.Context()))
}

func (f *fixture) fill(count int, failed bool) error {
	for range count {
		if err := f.Publish(f.Context(), f.name.Namespace, f.name.Topic, Message{Body: make([]byte, 1<<10), Failed: failed}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) sequences(from uint64, limit int) (sequences []uint64) {
	messages, err := f.peek(f.Context(), f.name, from, limit)
	testkit.Must(f, err)
	for _, message := range messages {
		sequences = append(sequences, message.Sequence)
	}
	return sequences
}

func (f *fixture) refused(err error, is func(error) bool, words string) {
	f.Helper()
	if !is(err) || !strings.Contains(err.Error(), words) {
		f.Fatalf("got %v, not a refusal with %q", err, words)
	}
}

func TestEveryNameIsATopicOfItsOwn(t *testing.T) {
	f := setUp(t)
	mux := chi.NewRouter()
	f.Mount(mux, slog.New(slog.DiscardHandler))
	long := strings.Repeat("x", 248)
	names := []Name{{"other", "a"}, {strings.Repeat("n", 63), long + "1"}}
	for _, topic := range []string{"a", "A", ".a", "a.", "a-", "a..b", "a.b", "a-b", ".", "..", "...", long + "1", long + "2"} {
		names = append(names, Name{"default", topic})
	}
	for _, name := range names {
		reply := httptest.NewRecorder()
		mux.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, wire.TopicPath(name.Topic)+"?namespace="+name.Namespace, strings.NewReader("m")))
		testkit.Same(t, "the reply", reply.Body.String(), fmt.Sprintf(`{"topic":%q,"sequence":1}`+"\n", name.Topic))
	}
	for namespace, want := range map[string]int{"": len(names), "other": 1, "othe": 0} {
		listed, err := f.List(t.Context(), namespace)
		testkit.Must(t, err)
		testkit.Same(t, "topics in "+namespace, len(listed), want)
	}
	for _, topic := range []string{"", "a b", "*", ">", "a\n", "é", long + "12"} {
		f.refused(f.Publish(t.Context(), "default", topic, Message{}), apierrors.IsBadRequest, "is invalid")
	}
}

func TestHeadersAreNotTheBrokersAndAnIDIsStoredOnce(t *testing.T) {
	f := setUp(t)
	header := http.Header{"Nats-Rollup": {"all"}, "Nats-Msg-Id": {"same"}, "X": {"a\r\nNats-Expected-Stream: b", "\xff"}}
	for _, id := range []string{"", "", "x\r\n", "x\r\n"} {
		testkit.Must(t, f.Publish(t.Context(), "default", "t", Message{ID: id, Header: header}))
	}
	messages, err := f.peek(t.Context(), f.name, 0, 10)
	testkit.Must(t, err)
	testkit.Same(t, "messages", len(messages), 3)
	testkit.Same(t, "header", messages[0].Header, header)
}

func TestTheBoundsAreNamed(t *testing.T) {
	f := setUp(t)
	f.refused(f.Publish(t.Context(), "default", "t", Message{Body: make([]byte, MaxMessage+1)}), apierrors.IsRequestEntityTooLargeError, "larger than 1 MiB")
	f.refused(f.Publish(t.Context(), "default", "t", Message{Body: make([]byte, 12<<10)}), apierrors.IsRequestEntityTooLargeError, "--max-topic-size")
	f.refused(f.fill(20, false), apierrors.IsTooManyRequests, "(12 KiB, set by --max-topic-size): the mqt role, which consumes and trims topics, is not running")
	for i := 1; i < MaxTopics; i++ {
		_, err := f.Stream(t.Context(), Name{"default", fmt.Sprint(i)})
		testkit.Must(t, err)
	}
	f.refused(f.Publish(t.Context(), "default", "more", Message{}), apierrors.IsTooManyRequests, "has 100 topics")
	testkit.Must(t, f.Publish(t.Context(), "other", "more", Message{}))
	_, err := f.remove(t.Context(), f.name, false)
	testkit.Must(t, err)
	testkit.Must(t, f.Publish(t.Context(), "default", "more", Message{}))
}

func TestOnlyHistoryMakesRoom(t *testing.T) {
	f := setUp(t)
	f.serveRoom()
	testkit.Must(t, f.fill(30, false))
	testkit.Same(t, "the latest", f.sequences(0, 3), []uint64{28, 29, 30})

	f.store(aTrigger("t")) // It has no consumer yet.
	f.refused(f.fill(20, false), apierrors.IsTooManyRequests, `trigger "reader" has yet to handle`)
	f.stored.Store(nil)
	f.refused(f.fill(1, false), apierrors.IsTooManyRequests, "its triggers cannot be read")

	first := f.sequences(0, 1)[0] + 1
	consumer := f.bind()
	f.refused(f.fill(20, false), apierrors.IsTooManyRequests, `trigger "reader" has yet to handle`)
	testkit.Same(t, "the oldest", f.sequences(1, 1), []uint64{first})

	// A refusal does not use up an id.
	again := Message{ID: "again", Body: make([]byte, 1<<10)}
	f.refused(f.Publish(t.Context(), "default", "t", again), apierrors.IsTooManyRequests, "is full")
	f.consume(consumer, first)
	receipt, err := f.publish(t.Context(), f.name, again)
	testkit.Must(t, err)
	testkit.Same(t, "duplicate", receipt.Duplicate, false)
	for i := range uint64(20) {
		f.consume(consumer, first+1+i)
		testkit.Must(t, f.fill(1, false))
	}
}

func TestAFailedMessageStaysUntilItIsConsumed(t *testing.T) {
	f := setUp(t)
	f.serveRoom()
	testkit.Must(t, errors.Join(f.fill(2, true), f.fill(20, false)))
	consumer := f.bind() // It starts after them.
	for i := range uint64(20) {
		testkit.Must(t, f.fill(1, true))
		f.consume(consumer, 23+i)
	}
	testkit.Must(t, errors.Join(f.fill(1, false), f.fill(1, true)))
	testkit.Must(t, f.Tidy(t.Context(), f.triggers, time.Now()))
	testkit.Same(t, "what is left", f.sequences(0, 10), []uint64{1, 2, 43, 44})
	f.consume(consumer, 43)
	f.consume(consumer, 44)

	f.store()
	testkit.Must(t, f.Tidy(t.Context(), f.triggers, time.Time{}))
	f.refused(f.fill(20, true), apierrors.IsTooManyRequests, "failed messages that no trigger has consumed")
	_, err := f.remove(t.Context(), f.name, false)
	f.refused(err, apierrors.IsConflict, "--force")
}

func TestANamespaceThatIsNotServedKeepsItsMessagesAndGetsNoMore(t *testing.T) {
	f := setUp(t)
	testkit.Must(t, f.fill(2, false))
	notServed := func(context.Context, string) ([]*types.MessageQueueTrigger, error) {
		return nil, apierrors.NewBadRequest("not served")
	}
	others := &Topics{Broker: f.Broker, MaxSize: f.MaxSize, Namespaces: []string{"team"}}
	testkit.Must(t, others.Tidy(t.Context(), notServed, time.Now()))
	f.refused(others.Publish(t.Context(), f.name.Namespace, f.name.Topic, Message{}), apierrors.IsBadRequest, "is not served")
	testkit.Same(t, "what is left", f.sequences(0, 10), []uint64{1, 2})
}

func TestHistoryExpires(t *testing.T) {
	f := setUp(t)
	testkit.Must(t, f.fill(3, false))
	between := time.Now()
	testkit.Must(t, f.fill(2, false))
	testkit.Must(t, f.Tidy(t.Context(), f.triggers, between))
	testkit.Same(t, "the recent ones", f.sequences(0, 10), []uint64{4, 5})

	consumer := f.bind()
	testkit.Must(t, f.fill(3, false))
	f.consume(consumer, 6)
	_, err := consumer.Next() // It is being handled.
	testkit.Must(t, err)
	f.consume(consumer, 8)
	testkit.Must(t, f.Tidy(t.Context(), f.triggers, time.Now()))
	testkit.Same(t, "those from the first unhandled one", f.sequences(0, 10), []uint64{7, 8})
}

func TestAConsumerIsRemovedOnlyOnceItsTriggerHasCertainlyLeft(t *testing.T) {
	f := setUp(t)
	for _, c := range []struct {
		what string
		edit func(*types.MessageQueueTrigger)
		kept bool
	}{
		{"unchanged", func(*types.MessageQueueTrigger) {}, true},
		{"unreadable", func(*types.MessageQueueTrigger) { f.stored.Store(nil) }, true},
		{"invalid", func(t *types.MessageQueueTrigger) { t.Spec.Topic = "" }, true},
		{"unsupported", func(t *types.MessageQueueTrigger) { t.Spec.MessageQueueType = "nats-jetsream" }, true},
		{"on another topic", func(t *types.MessageQueueTrigger) { t.Spec.Topic = "u" }, false},
		{"on another broker", func(t *types.MessageQueueTrigger) { t.Spec.MessageQueueType = "stan" }, false},
		{"made anew", func(t *types.MessageQueueTrigger) { t.UID = "v" }, false},
		{"deleted", func(*types.MessageQueueTrigger) { f.store() }, false},
	} {
		consumer := f.bind()
		c.edit((*f.stored.Load())[0])
		testkit.Same(t, c.what+": failure", f.Tidy(t.Context(), f.triggers, time.Time{}) != nil, c.what == "unreadable")
		_, err := consumer.Info(t.Context())
		testkit.Same(t, c.what+": kept", err == nil, c.kept)
		f.store()
		testkit.Must(t, f.Tidy(t.Context(), f.triggers, time.Time{}))
	}
}
