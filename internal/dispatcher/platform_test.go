package dispatcher

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// unreachable makes the router answer that the function does not load.
const unreachable = 0

// longReply is a success with more than is kept.
const longReply = http.StatusPartialContent

// platform is a real store and broker, and a router whose replies the test gives.
type platform struct {
	t        *testing.T
	client   *client.Client
	mirrored *client.Client
	broker   *brokertest.Broker
	queue    *async.Queue
	topics   *topics.Topics
	router   string
	arrivals chan arrival
}

// arrival is an attempt that waits for its status.
type arrival struct {
	function, id, attempt, body string
	status                      chan<- int
}

func newStore(t *testing.T) *client.Client {
	stored, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, stored.Close()) })
	return client.Over(stored)
}

func newPlatform(t *testing.T) *platform {
	t.Parallel()
	p := &platform{t: t, client: newStore(t), broker: brokertest.New(t), arrivals: make(chan arrival, 1000)}
	p.mirrored = p.client
	p.queue, p.topics = &async.Queue{Broker: p.broker.Client, MaxCalls: 100}, &topics.Topics{Broker: p.broker.Client, MaxSize: 1 << 20}
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		statuses := make(chan int, 1)
		p.arrivals <- arrival{path.Base(r.URL.Path), r.Header.Get(wire.HeaderDeliveryID), r.Header.Get(wire.HeaderDeliveryAttempt), string(body), statuses}
		w.Header().Set(types.HeaderRequestID, "1")
		select {
		case status := <-statuses:
			if status == unreachable {
				w.Header().Set(types.HeaderComponent, "executor")
				http.Error(w, `{"reason":"specialization_failed","message":"it does not load"}`, http.StatusInternalServerError)
				return
			}
			w.WriteHeader(status)
			if fmt.Fprint(w, "reply"); status == longReply {
				_, _ = w.Write(make([]byte, delivery.MaxReply))
			}
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(router.Close)
	p.router = router.URL
	return p
}

// start runs a replica. Stopping it cuts off its calls.
func (p *platform) start() (role *Role, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	log := slog.New(slog.DiscardHandler)
	m := mirror.New(p.mirrored, log)
	role = New(Config{Mirror: m, Client: p.client, Courier: delivery.NewCourier(ctx, p.router, nil), Queue: p.queue, Topics: p.topics, Log: log})
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	running.Go(func() { _ = role.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	p.t.Cleanup(stop)
	return role, stop
}

// create takes members of the function's spec, in JSON.
func (p *platform) create(name, members string) {
	fn := &types.Function{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "team"}}
	testkit.Must(p.t, json.Unmarshal([]byte(`{`+members+`}`), &fn.Spec))
	fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "node", "code"
	_, err := client.Of[*types.Function](p.client, "team").Create(p.t.Context(), fn)
	testkit.Must(p.t, err)
}

func (p *platform) enqueue(function, body string) string {
	call := async.Call{ID: async.NewID(), Namespace: "team", Function: types.FunctionReference{Name: function}, Origin: async.OriginRequest, Body: []byte(body)}
	testkit.Must(p.t, p.queue.Enqueue(p.t.Context(), call))
	return call.ID
}

// next is the next attempt, which must be that one of that function.
func (p *platform) next(function string, attempt int) arrival {
	p.t.Helper()
	select {
	case a := <-p.arrivals:
		if a.function != function || a.attempt != fmt.Sprint(attempt) {
			p.t.Fatalf("%s gets attempt %s; want %s to get attempt %d", a.function, a.attempt, function, attempt)
		}
		return a
	case <-time.After(time.Minute):
		p.t.Fatalf("%s is not called", function)
		return arrival{}
	}
}

func (p *platform) await(id string, state wire.CallState, reason string) (found wire.Invocation) {
	p.t.Helper()
	testkit.Eventually(p.t, func() (err error) {
		if found, err = p.queue.LookUp(p.t.Context(), "team", id); err == nil && (found.State != state || found.Reason != reason) {
			return fmt.Errorf("the call is not %s (%s): %+v", state, reason, found)
		}
		return err
	})
	return found
}

func (p *platform) letters(want int) []wire.DeadLetter {
	p.t.Helper()
	var page wire.DeadLetters
	testkit.Eventually(p.t, func() (err error) {
		if page, err = p.queue.Letters(p.t.Context(), "team", "", 0, 100); err == nil && len(page.Items) != want {
			return fmt.Errorf("there are %d dead letters, not %d", len(page.Items), want)
		}
		return err
	})
	return page.Items
}

func (p *platform) lastPublished(topic string) string {
	p.t.Helper()
	stream, err := p.topics.Stream(p.t.Context(), topics.Name{Namespace: "team", Topic: topic})
	testkit.Must(p.t, err)
	message, err := stream.GetMsg(p.t.Context(), stream.CachedInfo().State.LastSeq)
	testkit.Must(p.t, err)
	return string(message.Data)
}
