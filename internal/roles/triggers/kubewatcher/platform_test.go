package kubewatcher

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
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// platform is a real store and broker, and a router whose calls the test answers.
type platform struct {
	t      *testing.T
	store  *faultyStore
	client *client.Client
	broker *brokertest.Broker
	router string
	calls  chan *call

	// These are for the next start.
	namespaces    []string
	maxObjects    int
	maxLetterSize int64
	// stop ends the role, and cuts off its calls as a crash would.
	stop func()
}

func newPlatform(t *testing.T) *platform {
	t.Parallel()
	stored, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	testkit.Must(t, err)
	p := &platform{t: t, store: &faultyStore{Store: stored}, broker: brokertest.New(t), calls: make(chan *call), maxObjects: 100, stop: func() {}}
	p.client = client.Over(p.store)
	router := httptest.NewServer(http.HandlerFunc(p.route))
	p.router = router.URL
	t.Cleanup(func() {
		p.stop()
		router.Close()
		testkit.Must(t, stored.Close())
	})
	return p
}

func (p *platform) start() *Role {
	ctx, cancel := context.WithCancel(context.Background())
	log := slog.New(slog.DiscardHandler)
	m, courier := mirror.New(p.client, log, p.namespaces...), delivery.NewCourier(ctx, p.router, nil)
	role := New(Config{
		Mirror: m, Courier: courier, Client: p.client, Broker: p.broker.Client, Log: log,
		DeadLetters: &async.Queue{Broker: p.broker.Client, MaxSize: p.maxLetterSize},
	})
	role.maxObjects = p.maxObjects
	var running sync.WaitGroup
	running.Go(func() { _ = m.Run(ctx) })
	running.Go(func() { _ = role.Run(ctx) })
	p.stop = func() {
		cancel()
		running.Wait()
		courier.Close()
	}
	return role
}

// faultyStore can drop watches and refuse a namespace, and counts the watches that it found expired.
type faultyStore struct {
	*sqlite.Store
	watches   sync.Map
	expiries  atomic.Int32
	forbidden atomic.Value
}

func (s *faultyStore) Watch(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) (watch.Interface, error) {
	changes, err := s.Store.Watch(ctx, kind, namespace, options)
	if apierrors.IsResourceExpired(err) {
		s.expiries.Add(1)
	} else if err == nil && kind.Name == "ConfigMap" {
		s.watches.Store(&changes, nil)
	}
	return changes, err
}

func (s *faultyStore) List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) ([]types.Object, string, error) {
	if s.forbidden.Load() == namespace {
		return nil, "", apierrors.NewForbidden(corev1.Resource(kind.Plural()), "", io.EOF)
	}
	return s.Store.List(ctx, kind, namespace, options)
}

func (s *faultyStore) dropWatches() {
	for changes := range s.watches.Range {
		(*changes.(*watch.Interface)).Stop()
	}
}

// call is a delivery that waits for its answer.
type call struct {
	function string
	header   http.Header
	body     string
	object   corev1.ConfigMap
	answer   chan int
}

func (c *call) id() string { return c.header.Get(wire.HeaderDeliveryID) }

func (c *call) String() string {
	return strings.TrimSpace(c.header.Get("X-Kubernetes-Event-Type") + " " + c.object.Name + " " + c.object.Data["v"])
}

func (p *platform) route(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c := &call{function: path.Base(r.URL.Path), header: r.Header, body: string(body), answer: make(chan int, 1)}
	if err := json.Unmarshal(body, &c.object); err != nil && r.Context().Err() == nil {
		p.t.Errorf("the body is not an object: %v", err)
	}
	select {
	case p.calls <- c:
	case <-r.Context().Done():
	}
	select {
	case status := <-c.answer:
		if status != http.StatusServiceUnavailable { // That one stands for the platform's failure.
			w.Header().Set(types.HeaderRequestID, "id")
		}
		w.WriteHeader(status)
	case <-r.Context().Done():
	}
}

func (p *platform) next() *call {
	p.t.Helper()
	select {
	case c := <-p.calls:
		return c
	case <-time.After(30 * time.Second):
		p.t.Fatal("no event has come")
		return nil
	}
}

// hold returns the next delivery unanswered. It must be the one described, as "TYPE NAME VALUE".
func (p *platform) hold(want string) *call {
	p.t.Helper()
	c := p.next()
	if c.String() != want {
		p.t.Fatalf("got %q, want %q", c, want)
	}
	return c
}

// expect answers the next deliveries with success, and returns the last.
func (p *platform) expect(events ...string) (last *call) {
	p.t.Helper()
	for _, want := range events {
		last = p.hold(want)
		last.answer <- http.StatusOK
	}
	return last
}

// put creates or replaces a config map.
func (p *platform) put(name, value, labelled string, padding ...string) {
	p.t.Helper()
	object := &corev1.ConfigMap{Data: map[string]string{"v": value, "padding": strings.Join(padding, "")}}
	object.Name, object.Labels = name, p.labels(labelled)
	_, err := p.client.ConfigMaps("default").Create(p.t.Context(), object)
	if apierrors.IsAlreadyExists(err) {
		_, err = p.client.ConfigMaps("default").Update(p.t.Context(), object)
	}
	testkit.Must(p.t, err)
}

func (p *platform) labels(text string) map[string]string {
	set, err := labels.ConvertSelectorToLabelsMap(text)
	testkit.Must(p.t, err)
	return set
}

func (p *platform) remove(name string) {
	p.t.Helper()
	testkit.Must(p.t, p.client.ConfigMaps("default").Delete(p.t.Context(), name, metav1.Preconditions{}))
}

// watch creates or replaces a trigger, whose name may begin with "NAMESPACE/".
func (p *platform) watch(name, kind, selector, function string) {
	p.t.Helper()
	trigger := &types.KubernetesWatchTrigger{Spec: types.KubernetesWatchTriggerSpec{
		Type: kind, LabelSelector: p.labels(selector), FunctionReference: types.FunctionReference{Name: function},
	}}
	trigger.Name = path.Base(name)
	_, err := p.triggersBeside(name).Create(p.t.Context(), trigger)
	if apierrors.IsAlreadyExists(err) {
		_, err = p.triggersBeside(name).Update(p.t.Context(), trigger)
	}
	testkit.Must(p.t, err)
}

func (p *platform) triggersBeside(name string) client.Collection[*types.KubernetesWatchTrigger] {
	namespace, _ := path.Split(name)
	return p.client.KubernetesWatchTriggers(strings.TrimSuffix(namespace, "/"))
}

func (p *platform) unwatch(name string) {
	p.t.Helper()
	testkit.Must(p.t, p.triggersBeside(name).Delete(p.t.Context(), path.Base(name), metav1.Preconditions{}))
}

func (p *platform) awaitStatus(name string, holds func(*types.KubernetesWatchTrigger) bool) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		trigger, err := p.triggersBeside(name).Get(p.t.Context(), path.Base(name))
		if err == nil && (trigger.Status.ObservedGeneration != trigger.Generation || !holds(trigger)) {
			return fmt.Errorf("trigger %s has the status %+v", name, trigger.Status)
		}
		return err
	})
}

// awaitReason waits for the condition Subscribed.
func (p *platform) awaitReason(name, reason string) {
	p.t.Helper()
	p.awaitStatus(name, func(trigger *types.KubernetesWatchTrigger) bool {
		return meta.FindStatusCondition(trigger.Status.Conditions, types.ConditionSubscribed).Reason == reason
	})
}

// awaitDelivered waits until the role has had the answer to a call. It then finishes the event even if it is stopped.
func (p *platform) awaitDelivered(name string, c *call) {
	p.t.Helper()
	p.awaitStatus(name, func(trigger *types.KubernetesWatchTrigger) bool {
		return trigger.Status.LastDelivery != nil && trigger.Status.LastDelivery.ID == c.id()
	})
}
