package canary

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

// stage is a store with the route "r", and a controller whose decisions the test asks for one by one.
type stage struct {
	t        *testing.T
	client   *client.Client
	store    *failing
	term     *term
	outbox   traffic.Outbox
	from, to string
}

// failing is a store that takes only so many more updates, unless that number is negative.
type failing struct {
	store.Backend
	updatesLeft  int
	onlyStatuses bool
}

var errDown = errors.New("the store is down")

func (f *failing) take() error {
	if f.updatesLeft == 0 {
		return errDown
	}
	f.updatesLeft--
	return nil
}

func (f *failing) Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	if f.onlyStatuses || f.take() != nil {
		return nil, errDown
	}
	return f.Backend.Update(ctx, kind, object)
}

func (f *failing) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	if err := f.take(); err != nil {
		return nil, err
	}
	return f.Backend.UpdateStatus(ctx, kind, object)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func byWeights(weights map[string]int) types.FunctionReference {
	return types.FunctionReference{Type: types.ReferenceByWeights, FunctionWeights: weights}
}

func newStage(t *testing.T, ref types.FunctionReference) *stage {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	s := &stage{t: t, client: client.Over(db), store: &failing{Backend: db, updatesLeft: -1}, from: "old", to: "new"}
	s.outbox.Meters = &traffic.Meters{}
	s.restart()
	for _, name := range []string{"old", "new", "newer"} {
		create(s, &types.Function{ObjectMeta: named(name)})
	}
	create(s, &types.HTTPTrigger{ObjectMeta: named("r"), Spec: types.HTTPTriggerSpec{RelativeURL: "/r", Method: "GET", FunctionReference: ref}})
	return s
}

func newRouteStage(t *testing.T) *stage { return newStage(t, types.FunctionReference{Name: "old"}) }

func newAliasStage(t *testing.T) *stage {
	s := newStage(t, types.FunctionReference{Name: "old", Alias: "live"})
	s.from, s.to = "old-v1", "old-v2"
	create(s, &types.FunctionVersion{ObjectMeta: named(s.from)})
	create(s, &types.FunctionVersion{ObjectMeta: named(s.to)})
	create(s, &types.FunctionAlias{ObjectMeta: named("live"), Spec: types.FunctionAliasSpec{FunctionName: "old", Version: s.from}})
	return s
}

// restart loses all that is in memory.
func (s *stage) restart() {
	log := slog.New(slog.DiscardHandler)
	s.store.updatesLeft = -1
	s.term = &term{Controller: New(Config{Mirror: mirror.New(s.client, log), Client: client.Over(s.store), Log: log})}
}

func create[T types.Object](s *stage, object T) {
	s.t.Helper()
	_, err := client.Of[T](s.client, "").Create(s.t.Context(), object)
	testkit.Must(s.t, err)
}

func get[T types.Object](s *stage, name string) T {
	s.t.Helper()
	object, err := client.Of[T](s.client, "").Get(s.t.Context(), name)
	testkit.Must(s.t, err)
	return object
}

func edit[T types.Object](s *stage, name string, change func(T)) {
	s.t.Helper()
	object := get[T](s, name)
	change(object)
	_, err := client.Of[T](s.client, "").Update(s.t.Context(), object)
	testkit.Must(s.t, err)
}

func remove[T types.Object](s *stage, name string) {
	s.t.Helper()
	testkit.Must(s.t, client.Of[T](s.client, "").Delete(s.t.Context(), name, metav1.Preconditions{}))
}

// plan creates a canary with steps of 40%, and a threshold of 10%.
func (s *stage) plan(name, interval string) {
	create(s, &types.CanaryConfig{ObjectMeta: named(name), Spec: types.CanaryConfigSpec{
		Trigger: "r", OldFunction: s.from, NewFunction: s.to, WeightIncrement: 40, Duration: interval, FailureThreshold: 10,
	}})
}

func (s *stage) canary() *types.CanaryConfig { return get[*types.CanaryConfig](s, "c") }

// enter begins a call, on a router that has seen the canary as it is now.
func (s *stage) enter() traffic.Entry {
	c, rollouts := s.canary(), &s.outbox.Meters.Rollouts
	rollouts.Follow(k8stypes.NamespacedName{Namespace: c.Namespace, Name: c.Name}, c)
	return rollouts.Enter(&types.HTTPTrigger{ObjectMeta: named("r")}, c.Spec.NewFunction)
}

// call makes calls to the new function, and reports them with any others that have ended.
func (s *stage) call(succeeding, failing int) {
	entry := s.enter()
	for i := range succeeding + failing {
		entry.Record(i < failing)
	}
	s.outbox.Cut(s.term.began)
	for _, batch := range s.outbox.After(0, s.term.began) {
		s.term.Count(batch.Rollouts)
		s.outbox.Receipt(batch.Serial)
	}
}

// want lets the controller do all that it would, and checks a canary's phase, weight, readiness and reason.
func (s *stage) want(name, want string) (message string) {
	s.t.Helper()
	for range 3 {
		testkit.Must(s.t, s.term.advance(s.t.Context(), &types.CanaryConfig{ObjectMeta: named(name)}))
	}
	c := get[*types.CanaryConfig](s, name)
	testkit.Same(s.t, "observed generation", c.Status.ObservedGeneration, c.Generation)
	ready := meta.FindStatusCondition(c.Status.Conditions, types.ConditionReady)
	testkit.Same(s.t, ready.Message, summary(c), want)
	return ready.Message
}

func summary(c *types.CanaryConfig) string {
	words := []string{c.Status.Phase}
	if r := c.Status.Rollout; r != nil {
		words = append(words, fmt.Sprint(r.Weight))
	}
	if ready := meta.FindStatusCondition(c.Status.Conditions, types.ConditionReady); ready != nil {
		words = append(words, string(ready.Status), ready.Reason)
	}
	return strings.Join(words, " ")
}

// wantSplit checks the route's weights, or where its alias leads.
func (s *stage) wantSplit(want string) {
	s.t.Helper()
	ref := get[*types.HTTPTrigger](s, "r").Spec.FunctionReference
	got := strings.TrimPrefix(fmt.Sprint(ref.FunctionWeights), "map")
	if ref.Alias != "" {
		spec := get[*types.FunctionAlias](s, ref.Alias).Spec
		if got = spec.Version; spec.Weight != nil {
			got += fmt.Sprintf(":%d %s", *spec.Weight, spec.SecondaryVersion)
		}
	}
	testkit.Same(s.t, "split", got, want)
}

func (s *stage) reroute(ref types.FunctionReference) {
	edit(s, "r", func(route *types.HTTPTrigger) { route.Spec.FunctionReference = ref })
}
