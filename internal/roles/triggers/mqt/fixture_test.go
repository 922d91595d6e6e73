package mqt

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/types"
)

type spec = types.MessageQueueTriggerSpec

// fixture is a real store and broker, and a router whose calls the test answers.
type fixture struct {
	*testing.T
	broker  *brokertest.Broker
	client  *client.Client
	topics  *topics.Topics
	letters *async.Queue
	router  string
	calls   chan call
}

type call struct {
	header http.Header
	body   string
	reply  chan func(http.ResponseWriter)
}

func (c call) answer(status int, body string) {
	c.reply <- func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "text/reply")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	f := &fixture{T: t, broker: brokertest.New(t), client: client.Over(store), calls: make(chan call, 1000)}
	f.topics = &topics.Topics{Broker: f.broker.Client, MaxSize: 16 << 10}
	f.letters = &async.Queue{Broker: f.broker.Client, MaxCalls: 100}
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c := call{r.Header, string(body), make(chan func(http.ResponseWriter), 1)}
		f.calls <- c
		w.Header().Set(types.HeaderRequestID, "r")
		select {
		case reply := <-c.reply:
			reply(w)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(router.Close)
	f.router = router.URL
	return f
}

// start runs a replica, which calls with its name as its token. Stop returns at once, and wait once its calls have ended.
func (f *fixture) start(name string) (stop, wait func()) {
	log := slog.New(slog.DiscardHandler)
	m := mirror.New(f.client, log)
	courier := delivery.NewCourier(f.Context(), f.router, tokens.Of(name))
	role := New(Config{Mirror: m, Courier: courier, Client: f.client, Broker: f.broker.Client, Topics: f.topics, DeadLetters: f.letters, Log: log})
	ctx, stop := context.WithCancel(f.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	running.Go(func() { _ = role.Run(ctx) })
	f.Cleanup(running.Wait)
	return stop, running.Wait
}

func (f *fixture) triggers() client.Collection[*types.MessageQueueTrigger] {
	return f.client.MessageQueueTriggers("default")
}

func (f *fixture) create(name string, s spec) {
	s.FunctionReference.Name = "f"
	_, err := f.triggers().Create(f.Context(), &types.MessageQueueTrigger{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: s})
	testkit.Must(f, err)
}

func (f *fixture) update(name string, edit func(*spec)) {
	trigger, err := f.triggers().Get(f.Context(), name)
	testkit.Must(f, err)
	edit(&trigger.Spec)
	_, err = f.triggers().Update(f.Context(), trigger)
	testkit.Must(f, err)
}

func (f *fixture) delete(name string) {
	testkit.Must(f, f.triggers().Delete(f.Context(), name, metav1.Preconditions{}))
}

// awaitStatus waits for words in the reason of BindingReady, or in the last error.
func (f *fixture) awaitStatus(name, words string) {
	f.Helper()
	testkit.Eventually(f, func() error {
		trigger, err := f.triggers().Get(f.Context(), name)
		testkit.Must(f, err)
		status := fmt.Sprint(meta.FindStatusCondition(trigger.Status.Conditions, types.ConditionBindingReady), trigger.Status.LastError)
		if trigger.Status.ObservedGeneration != trigger.Generation || !strings.Contains(status, words) {
			return fmt.Errorf("the status lacks %q: %s", words, status)
		}
		return nil
	})
}

func (f *fixture) publish(topic string, bodies ...string) {
	f.Helper()
	for _, body := range bodies {
		testkit.Must(f, f.topics.Publish(f.Context(), "default", topic, topics.Message{Body: []byte(body)}))
	}
}

func (f *fixture) next() call {
	f.Helper()
	select {
	case c := <-f.calls:
		return c
	case <-time.After(30 * time.Second):
		f.Fatal("the function is not called")
		return call{}
	}
}

func (f *fixture) expect(body string) call {
	f.Helper()
	c := f.next()
	if c.body != body {
		f.Fatalf("the function got %q, not %q", c.body, body)
	}
	return c
}

func (f *fixture) stream(topic string) jetstream.Stream {
	stream, err := f.topics.Stream(f.Context(), topics.Name{Namespace: "default", Topic: topic})
	testkit.Must(f, err)
	return stream
}

// stored waits for a topic's message.
func (f *fixture) stored(topic string, sequence uint64) (message *jetstream.RawStreamMsg) {
	f.Helper()
	testkit.Eventually(f, func() (err error) {
		message, err = f.stream(topic).GetMsg(f.Context(), sequence)
		return err
	})
	return message
}

// awaitConsumers waits for a topic's consumers to be "TRIGGER UNSENT UNACKNOWLEDGED;" each.
func (f *fixture) awaitConsumers(topic, want string) {
	f.Helper()
	testkit.Eventually(f, func() error {
		got := ""
		consumers := f.stream(topic).ListConsumers(f.Context())
		for c := range consumers.Info() {
			got += fmt.Sprintf("%s %d %d;", c.Config.Metadata[topics.TriggerKey], c.NumPending, c.NumAckPending)
		}
		if got != want {
			return fmt.Errorf("the consumers are %q, not %q", got, want)
		}
		return consumers.Err()
	})
}

func numbers(count int) []string {
	bodies := make([]string, count)
	for i := range bodies {
		bodies[i] = fmt.Sprint(i)
	}
	return bodies
}
