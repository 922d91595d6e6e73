package mqt

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/stan.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// contractBroker is a real broker behind a source. Its topics begin with "test.".
type contractBroker struct {
	config       Config
	spec         types.MessageQueueTriggerSpec
	secret       map[string][]byte
	publish      func(topic string, body []byte) error
	stop, resume func()
	// bare is set if its messages have neither headers nor ids.
	bare bool
}

func contractBrokers() map[string]func(*testing.T) contractBroker {
	return map[string]func(*testing.T) contractBroker{
		"built in": func(t *testing.T) contractBroker {
			server := brokertest.New(t)
			all := &topics.Topics{Broker: server.Client, MaxSize: 64 << 20}
			return contractBroker{
				config: Config{Broker: server.Client, Topics: all}, stop: func() { server.Stop() }, resume: server.Start,
				publish: func(topic string, body []byte) error {
					return all.Publish(t.Context(), "default", topic, topics.Message{Body: body})
				},
			}
		},
		"JetStream with TLS and credentials": func(t *testing.T) contractBroker {
			server := natstest.StartSecured(t)
			js := server.Connect()
			_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "TEST", Subjects: []string{"test.>"}})
			testkit.Must(t, err)
			return contractBroker{
				spec:   types.MessageQueueTriggerSpec{Secret: "nats", Metadata: map[string]string{"natsServer": "tls://" + server.Addr, "stream": "TEST"}},
				secret: server.Files, stop: server.Stop, resume: server.Resume,
				publish: func(topic string, body []byte) error {
					_, err := js.Publish(t.Context(), topic, body)
					return err
				},
			}
		},
		"NATS Streaming": func(t *testing.T) contractBroker {
			server := natstest.StartStreaming(t)
			return contractBroker{
				spec: types.MessageQueueTriggerSpec{MessageQueueType: "nats-streaming", Metadata: map[string]string{"natsServer": server.URL, "clusterId": natstest.ClusterID}},
				stop: server.Stop, resume: server.Resume, bare: true,
				publish: func(topic string, body []byte) (err error) {
					server.Use(func(conn stan.Conn) { err = conn.Publish(topic, body) })
					return err
				},
			}
		},
	}
}

// contract is one clause's use of a broker, with a topic of its own.
type contract struct {
	*testing.T
	contractBroker
	topic string
}

// trigger asks for all of the topic, one message at a time.
func (c contract) trigger() source.Request {
	trigger := &types.MessageQueueTrigger{Spec: c.spec, ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "test", UID: k8stypes.UID(rand.Text()), Generation: 1}}
	trigger.Spec.Topic = c.topic
	return source.Request{Trigger: trigger, Secret: c.secret, Window: 1}
}

func (c contract) open(request source.Request) source.Subscription {
	c.Helper()
	subscription, err := sources(c.config)[wire.BrokerOf(&c.spec)](c.Context(), request)
	testkit.Must(c, err)
	return subscription
}

func (c contract) send(bodies ...string) {
	c.Helper()
	for _, body := range bodies {
		testkit.Must(c, c.publish(c.topic, []byte(body)))
	}
}

func (c contract) take(from source.Subscription, body string) source.Message {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
	defer cancel()
	message, err := from.Next(ctx)
	testkit.Must(c, err)
	testkit.Same(c, "the next message", string(message.Body()), body)
	return message
}

func (c contract) finish(from source.Subscription, bodies ...string) {
	c.Helper()
	for _, body := range bodies {
		testkit.Must(c, c.take(from, body).Ack())
	}
}

// wantNothing can miss a message that is slow to come, but never fails for slowness.
func (c contract) wantNothing(from source.Subscription) {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), 200*time.Millisecond)
	defer cancel()
	if message, err := from.Next(ctx); err == nil {
		c.Fatalf("got %q", message.Body())
	}
}

func TestEverySourceKeepsTheContract(t *testing.T) {
	t.Parallel()
	for name, start := range contractBrokers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := start(t)
			for name, clause := range map[string]func(contract){
				"start": contract.start, "position": contract.position, "window": contract.window, "replicas": contract.replicas,
				"publication": contract.publication, "restart": contract.restart, "removal": contract.removal,
			} {
				t.Run(name, func(t *testing.T) { clause(contract{t, broker, "test." + name}) })
			}
		})
	}
}

// Each trigger gets every message from its own start, however late it subscribes.
func (c contract) start() {
	c.send("before")
	fresh, late := c.trigger(), c.trigger()
	fresh.Since, late.Since = time.Now(), time.Now().Add(-time.Hour)
	first := c.open(fresh)
	defer first.Close()
	c.send("after")
	c.finish(first, "after")
	second := c.open(late)
	defer second.Close()
	c.finish(second, "before", "after")
}

// What is not acknowledged comes again under the same id, and nothing else does.
func (c contract) position() {
	request := c.trigger()
	subscription := c.open(request)
	c.send("one", "two")
	one := c.take(subscription, "one")
	testkit.Must(c, one.Ack())
	two := c.take(subscription, "two")
	two.KeepAlive()
	c.wantNothing(subscription)
	two.Release()
	subscription.Close()
	c.send("three")

	subscription = c.open(request)
	defer subscription.Close()
	again := c.take(subscription, "two")
	if again.ID() != two.ID() || one.ID() == two.ID() || !regexp.MustCompile(`^[[:alnum:]-]+$`).MatchString(one.ID()) {
		c.Errorf("the ids are %q, %q and again %q", one.ID(), two.ID(), again.ID())
	}
	testkit.Must(c, again.Ack())
	c.finish(subscription, "three")
}

func (c contract) window() {
	request := c.trigger()
	request.Window = 3
	subscription := c.open(request)
	defer subscription.Close()
	c.send("1", "2", "3", "4")
	first := c.take(subscription, "1")
	c.take(subscription, "2")
	c.take(subscription, "3")
	c.wantNothing(subscription)
	testkit.Must(c, first.Ack())
	c.take(subscription, "4")
}

// A replica does not get what another holds, can publish meanwhile, and goes on when that one leaves.
func (c contract) replicas() {
	request := c.trigger()
	first := c.open(request)
	c.send("held", "next")
	held := c.take(first, "held")
	second := c.open(request)
	defer second.Close()
	c.wantNothing(second)
	testkit.Must(c, second.Publish(c.Context(), c.topic, "id", nil, []byte("last")))
	c.wantNothing(first)
	held.Release()
	first.Close()
	c.finish(second, "held", "next", "last")
}

func (c contract) publication() {
	subscription := c.open(c.trigger())
	defer subscription.Close()
	header := http.Header{"Content-Type": {"text/plain"}}
	publish := func(id string, body []byte) error {
		return subscription.Publish(c.Context(), c.topic, id, header, body)
	}
	testkit.Must(c, publish("a", []byte("\x00\xff\r\n")))
	message := c.take(subscription, "\x00\xff\r\n")
	testkit.Must(c, message.Ack())
	if !c.bare {
		got := message.Header()
		got.Del(wire.HeaderSubject)
		testkit.Same(c, "the headers", got, header)
		testkit.Must(c, publish("a", []byte("a repeat")))
		header.Set("Nats-Expected-Stream", "another") // If the broker saw this, it would refuse the message.
	}
	if err := publish("b", make([]byte, 5<<20)); !errors.Is(err, source.ErrTooLarge) {
		c.Errorf("a large message gives: %v", err)
	}
	testkit.Must(c, publish("c", nil))
	c.finish(subscription, "")
}

// The loss of the broker is noticed, and costs neither the position nor a message.
func (c contract) restart() {
	request := c.trigger()
	subscription := c.open(request)
	c.send("done", "held")
	c.finish(subscription, "done")
	held := c.take(subscription, "held")
	c.wantNothing(subscription)
	held.Release()
	subscription.Close()

	idle := c.trigger()
	idle.Trigger.Spec.Topic += ".idle"
	subscription = c.open(idle)
	c.stop()
	ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
	defer cancel()
	if _, err := subscription.Next(ctx); err == nil || ctx.Err() != nil {
		c.Errorf("without the broker, Next gives: %v", err)
	}
	subscription.Close()
	c.resume()

	testkit.Eventually(c, func() error { return c.publish(c.topic, []byte("new")) })
	subscription = c.open(request)
	defer subscription.Close()
	again := c.take(subscription, "held")
	testkit.Same(c, "the id", again.ID(), held.ID())
	testkit.Must(c, again.Ack())
	c.finish(subscription, "new")
}

// Only a consumer that is gone begins again.
func (c contract) removal() {
	request := c.trigger()
	subscription := c.open(request)
	c.send("one", "two")
	c.finish(subscription, "one", "two")
	testkit.Must(c, subscription.Remove(c.Context()))
	subscription = c.open(request)
	defer subscription.Close()
	c.finish(subscription, "one")
}
