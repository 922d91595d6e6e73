package client_test

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func watchFromNothing(t *testing.T, s subject) {
	envs := s.Environments("default")
	node := update(t, envs, create(t, envs, environment("node")), grow)
	create(t, envs, environment("gone"))
	remove(t, envs, "gone")

	w := startWatch(t, envs, metav1.ListOptions{})
	testkit.Same(t, "the present object", expect(t, w, "ADDED node"), node)
	node = update(t, envs, node, grow)
	testkit.Same(t, "the updated object", expect(t, w, "MODIFIED node"), node)

	update(t, envs, node, func(*types.Environment) {}) // No change, so no event.
	node.Status.ObservedGeneration = node.Generation
	testkit.Must(t, errorOf(envs.UpdateStatus(t.Context(), node)))
	remove(t, envs, "node")
	testkit.Same(t, "the last state", expect(t, w, "MODIFIED node", "DELETED node").Status, node.Status)
}

func watchFromVersion(t *testing.T, s subject) {
	envs := s.Environments("default")
	node := create(t, envs, environment("node"))
	listed := list(t, envs, metav1.ListOptions{})
	update(t, envs, node, grow)
	remove(t, envs, "node")
	create(t, envs, environment("python"))

	w := startWatch(t, envs, metav1.ListOptions{ResourceVersion: listed.ResourceVersion})
	deleted := expect(t, w, "MODIFIED node", "DELETED node")
	w.Stop()

	// A deletion has a version of its own, or it would be reported again.
	w = startWatch(t, envs, metav1.ListOptions{ResourceVersion: deleted.ResourceVersion})
	create(t, envs, environment("binary"))
	expect(t, w, "ADDED python", "ADDED binary")
}

func watchSelector(t *testing.T, s subject) {
	envs := s.Environments("default")
	node := create(t, envs, environment("node", "batch"))
	w := startWatch(t, envs, metav1.ListOptions{LabelSelector: "tier=web"})
	for _, edit := range []func(*types.Environment){grow, setTier("web"), grow, setTier("batch"), grow} {
		node = update(t, envs, node, edit)
	}
	remove(t, envs, "node")
	create(t, envs, environment("last", "web"))
	expect(t, w, "ADDED node", "MODIFIED node", "DELETED node", "ADDED last")
}

func watchScope(t *testing.T, s subject) {
	team := startWatch(t, s.Environments("team"), metav1.ListOptions{})
	all := startWatch(t, s.Environments(""), metav1.ListOptions{})
	named := startWatch(t, s.Environments(""), metav1.ListOptions{FieldSelector: "metadata.name=ours"})
	create(t, s.HTTPTriggers("team"), route("hello", "/hello", "GET"))
	create(t, s.Environments("other"), environment("theirs"))
	expect(t, all, "ADDED theirs") // Events are in order only within a namespace.
	create(t, s.Environments("team"), environment("ours"))
	expect(t, team, "ADDED ours")
	expect(t, all, "ADDED ours")
	expect(t, named, "ADDED ours")
}

func watchExpiry(t *testing.T, s subject) {
	old := create(t, s.Environments("default"), environment("node"))
	update(t, s.Environments("default"), old, grow)
	envs := s.compact().Environments("default")

	w, err := envs.Watch(t.Context(), metav1.ListOptions{ResourceVersion: old.ResourceVersion})
	if err == nil { // A backend may say so in an event instead.
		event, _ := next(t, w)
		err = apierrors.FromObject(event.Object)
	}
	if !apierrors.IsResourceExpired(err) {
		t.Fatalf("got error %v, want one that is IsResourceExpired", err)
	}

	w = startWatch(t, envs, metav1.ListOptions{ResourceVersion: list(t, envs, metav1.ListOptions{}).ResourceVersion})
	remove(t, envs, "node")
	expect(t, w, "DELETED node")
}

func watchEnd(t *testing.T, s subject) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled, err := s.Environments("").Watch(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	stopped := startWatch(t, s.Environments(""), metav1.ListOptions{})
	cancel()
	stopped.Stop()
	for how, w := range map[string]watch.Interface{"cancelled": cancelled, "stopped": stopped} {
		if event, open := next(t, w); open {
			t.Errorf("a %s watch sent %v", how, event)
		}
	}
}

func startWatch(t *testing.T, envs client.Collection[*types.Environment], options metav1.ListOptions) watch.Interface {
	t.Helper()
	w, err := envs.Watch(t.Context(), options)
	testkit.Must(t, err)
	t.Cleanup(w.Stop)
	return w
}

// expect reads events such as "ADDED node", and returns the object of the last.
func expect(t *testing.T, w watch.Interface, events ...string) (env *types.Environment) {
	t.Helper()
	for _, want := range events {
		event, _ := next(t, w)
		if env, _ = event.Object.(*types.Environment); env == nil || string(event.Type)+" "+env.Name != want {
			t.Fatalf("got event %s %+v, want %s", event.Type, event.Object, want)
		}
	}
	return env
}

func next(t *testing.T, w watch.Interface) (event watch.Event, open bool) {
	t.Helper()
	select {
	case event, open = <-w.ResultChan():
	case <-time.After(30 * time.Second):
		t.Fatal("the watch neither sent an event nor ended")
	}
	return event, open
}
