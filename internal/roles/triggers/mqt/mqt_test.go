package mqt

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func TestATriggerStartsAtItsCreationAndLeavesNothingBehindThoughTheRoleIsAway(t *testing.T) {
	f := setUp(t)
	f.publish("in", "before")
	testkit.Eventually(t, func() error { // A UID has whole milliseconds.
		if time.Since(f.stored("in", 1).Time) < 2*time.Millisecond {
			return errors.New("too soon")
		}
		return nil
	})
	f.create("a", spec{Topic: "in", Concurrency: 1})
	f.publish("in", "after")
	stop, wait := f.start("one")
	f.expect("after").answer(200, "")
	f.awaitConsumers("in", "a 0 0;")
	stop()
	wait()

	f.delete("a")
	f.create("b", spec{Topic: "in", Concurrency: 1, FromBeginning: true})
	f.start("two")
	f.expect("before").answer(200, "")
	f.expect("after").answer(200, "")
	f.awaitConsumers("in", "b 0 0;")

	f.update("b", func(s *spec) { s.Topic = "other" })
	f.awaitConsumers("in", "")
	f.awaitConsumers("other", "b 0 0;")
	f.delete("b")
	f.awaitConsumers("other", "")
}

func TestOneAtATimeKeepsOrderThroughRetriesAndAcrossReplicas(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", ErrorTopic: "failed", Concurrency: 1, MaxRetries: 1, ContentType: "text/usual"})
	f.publish("in", numbers(20)...)
	f.start("one")
	f.start("two")
	first := f.expect("0")
	first.reply <- func(w http.ResponseWriter) { w.Header().Del(types.HeaderRequestID) } // The platform's failure.
	f.expect("0").answer(500, "")
	last := f.expect("0")
	last.answer(404, "")
	id := first.header.Get(wire.HeaderDeliveryID)
	testkit.Same(t, "the last attempt", last.header.Get(wire.HeaderDeliveryID)+" "+last.header.Get(wire.HeaderDeliveryAttempt), id+" 2")
	for _, body := range numbers(20)[1:] {
		f.expect(body).answer(204, "")
	}
	failed := f.stored("failed", 1)
	testkit.Same(t, "the failed message", string(failed.Data), "0")
	testkit.Same(t, "its header", topics.Unpack(failed.Header), http.Header{
		"Content-Type": {"text/usual"}, wire.HeaderFailedTopic: {"in"}, wire.HeaderFailedDelivery: {id},
		wire.HeaderFailedReason: {`function "f" answered 404 Not Found`},
	})
}

func TestEachReplicaKeepsToTheConcurrency(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", Concurrency: 2})
	f.publish("in", numbers(30)...)
	f.start("one")
	f.start("two")
	f.awaitConsumers("in", "a 18 12;")
	running, byReplica := []call{f.next(), f.next(), f.next(), f.next()}, map[string]int{}
	for _, c := range running {
		byReplica[c.header.Get("Authorization")]++
	}
	testkit.Same(t, "calls in flight", byReplica, map[string]int{"Bearer one": 2, "Bearer two": 2})
	testkit.Same(t, "further calls", len(f.calls), 0)
	seen := map[string]bool{}
	for i := range 30 {
		if i == len(running) {
			running = append(running, f.next())
		}
		seen[running[i].body] = true
		running[i].answer(200, "")
	}
	testkit.Same(t, "distinct messages", len(seen), 30)
}

func TestMessagesThatWaitForARetryLetOthersPass(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", Concurrency: 2, MaxRetries: 1000})
	f.publish("in", append(numbers(30), "good")...)
	f.start("one")
	c := f.next()
	for ; c.body != "good"; c = f.next() {
		c.answer(500, "")
	}
	c.answer(200, "")
	f.awaitConsumers("in", "a 0 30;")
}

func TestAMessageIsKeptAliveUntilItsReplyIsStored(t *testing.T) {
	f := setUp(t)
	js, err := f.broker.JetStream(t.Context())
	testkit.Must(t, err)
	acks, err := js.Conn().SubscribeSync("$JS.ACK.>")
	testkit.Must(t, err)
	f.create("a", spec{Topic: "in", ResponseTopic: "out"})
	f.create("blocker", spec{Topic: "out"})
	f.publish("out", strings.Repeat("x", 15<<10))
	f.start("one")
	f.next() // The blocker never finishes.
	f.publish("in", "m")
	reply := strings.Repeat("y", 2<<10)
	f.expect("m").answer(200, reply)
	f.awaitStatus("a", `a message is held, since the trigger cannot publish to topic "out": topic "out" is full`)
	for {
		ack, err := acks.NextMsg(30 * time.Second)
		testkit.Must(t, err)
		if testkit.Same(t, "word to the broker", string(ack.Data), "+WPI"); strings.Contains(ack.Subject, f.stream("in").CachedInfo().Config.Name) {
			break
		}
	}
	f.delete("blocker")
	f.awaitConsumers("in", "a 0 0;")
	stored := f.stored("out", 2)
	testkit.Same(t, "the reply", topics.Unpack(stored.Header).Get("Content-Type")+string(stored.Data), "text/reply"+reply)
	testkit.Same(t, "further calls", len(f.calls), 0)
}

func TestAReplyThatDoesNotFitIsAFailure(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", ResponseTopic: "out", Concurrency: 1, MaxRetries: 3})
	f.publish("in", "huge", "large")
	f.start("one")
	f.expect("huge").answer(200, strings.Repeat("x", delivery.MaxReply+1))
	f.awaitStatus("a", `its reply does not fit topic "out": it is larger than 1 MiB`)
	f.expect("large").answer(200, strings.Repeat("x", 16<<10))
	f.awaitConsumers("in", "a 0 0;")
	letters, err := f.letters.Letters(t.Context(), "default", "f", 0, 10)
	testkit.Must(t, err)
	testkit.Same(t, "dead letters", len(letters.Items), 2)
	testkit.Same(t, "replies", f.stream("out").CachedInfo().State.Msgs, 0)
}

func TestAStopFinishesItsCallsAndGivesBackTheRest(t *testing.T) {
	f := setUp(t)
	js, err := f.broker.JetStream(t.Context())
	testkit.Must(t, err)
	releases, err := js.Conn().SubscribeSync("$JS.EVENT.ADVISORY.CONSUMER.MSG_NAKED.>")
	testkit.Must(t, err)
	f.create("a", spec{Topic: "in", ResponseTopic: "out", Concurrency: 2})
	f.publish("in", numbers(6)...)
	stop, wait := f.start("one")
	running := []call{f.next(), f.next()}
	f.awaitConsumers("in", "a 0 6;")
	stop()
	for range 4 {
		_, err := releases.NextMsg(30 * time.Second)
		testkit.Must(t, err)
	}
	f.start("two")
	for range 4 {
		f.next().answer(200, "")
	}
	for _, c := range running {
		c.answer(200, "")
	}
	wait()
	f.awaitConsumers("in", "a 0 0;")
	testkit.Same(t, "replies", f.stream("out").CachedInfo().State.Msgs, 6)
	testkit.Same(t, "further calls", len(f.calls), 0)
}

func TestAnUpdateKeepsThePlaceAndARedeliveryStoresNoSecondReply(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", ResponseTopic: "out", Concurrency: 1, MaxRetries: 1000, FromBeginning: true})
	f.publish("in", "done", "stuck")
	stop, wait := f.start("one")
	f.expect("done").answer(200, "")
	failing := f.expect("stuck")
	f.update("a", func(s *spec) { s.Concurrency, s.ContentType = 2, "text/new" })
	f.awaitStatus("a", types.ReasonAvailable)
	failing.answer(500, "")
	again := f.expect("stuck")
	testkit.Same(t, "the content type", again.header.Get("Content-Type"), "text/new")
	f.publish("in", "beside")
	f.expect("beside").answer(200, "")
	again.answer(200, "")
	f.awaitConsumers("in", "a 0 0;")
	stop()
	wait()

	in := f.stream("in")
	testkit.Must(t, in.DeleteConsumer(t.Context(), <-in.ConsumerNames(t.Context()).Name()))
	f.start("two")
	for range 3 {
		f.next().answer(200, "")
	}
	f.awaitConsumers("in", "a 0 0;")
	testkit.Same(t, "replies", f.stream("out").CachedInfo().State.Msgs, 3)
}

func TestACallOutlastsTheBroker(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in", ResponseTopic: "out", Concurrency: 1})
	f.publish("in", "first", "second")
	f.start("one")
	first := f.expect("first")
	f.broker.Stop()
	f.awaitStatus("a", types.ReasonBrokerUnavailable)
	first.answer(200, "reply")
	f.broker.Start()
	f.expect("second")
	testkit.Same(t, "the reply", string(f.stored("out", 1).Data), "reply")
	f.awaitStatus("a", types.ReasonAvailable)
}

func TestAStopWaitsForTheBrokerToTakeItsAcknowledgements(t *testing.T) {
	f := setUp(t)
	f.create("a", spec{Topic: "in"})
	f.publish("in", "1")
	stop, wait := f.start("one")
	running := f.expect("1")
	f.broker.Stop()
	f.awaitStatus("a", types.ReasonBrokerUnavailable)
	stop()
	running.answer(200, "")
	f.broker.Start()
	wait()
	f.awaitConsumers("in", "a 0 0;")
}

func TestAMessageCannotSteerThePlatform(t *testing.T) {
	kept := http.Header{"Content-Type": {"a/b"}, "X-Order": {"1", "2"}, wire.HeaderFailedTopic: {"in"}}
	header := kept.Clone()
	for _, name := range []string{"Host", "Upgrade", "Content-Length", wire.HeaderInvokeMode, wire.HeaderTopic, "X-Fission-Timer-Name",
		"X_Fission_Timer_Name", "x.fission.delivery.id", "X-Fission_Mqtrigger-Subject", "X-Kubernetes-Event-Type"} {
		header.Set(name, "x")
	}
	testkit.Same(t, "the header", forwardable(header), kept)
}

func TestACreationTimeIsRefinedOnlyWithinItsSecond(t *testing.T) {
	second := time.UnixMilli(0x019b76daa800)
	const random = "3d813cbb-47fb-42ba-91df-831e1593ac29"
	for _, c := range []struct {
		uid         k8stypes.UID
		mark, later time.Duration
	}{
		{"019b76daa8ff70008000000000000000", 0, 255 * time.Millisecond},
		{random, 300 * time.Millisecond, 300 * time.Millisecond},
		{random, -time.Hour, 0},
		{random, time.Second, 0},
	} {
		trigger := &types.MessageQueueTrigger{ObjectMeta: metav1.ObjectMeta{
			UID: c.uid, CreationTimestamp: metav1.NewTime(second),
			Annotations: map[string]string{kinds.AnnotationCreated: second.Add(c.mark).UTC().Format(metav1.RFC3339Micro)},
		}}
		testkit.Same(t, "the refinement", created(trigger).Sub(second), c.later)
	}
}

func TestOnlyACertainMoveLeavesAConsumer(t *testing.T) {
	own := func(kind, topic, server, stream string) *spec {
		return &spec{MessageQueueType: kind, Topic: topic, Metadata: map[string]string{"natsServer": server, "stream": stream}}
	}
	for i, c := range []struct {
		from, to *spec
		want     bool
	}{
		{own("", "a", "", ""), own("statestore", "a", "", ""), false},
		{own("", "a", "x", "S"), own("", "b", "y", "S"), false},
		{own("", "a", "x", "S"), own("", "a", "x", "T"), true},
		{own("", "a", "x", "S"), own("", "a", "", ""), true},
		{own("stan", "a", "x", ""), own("nats-streaming", "b", "x", ""), true},
		{own("stan", "a", "x", ""), own("stna", "a", "x", ""), false},
	} {
		if got := moved(c.from, c.to); got != c.want {
			t.Errorf("case %d: moved is %v", i, got)
		}
	}
}
