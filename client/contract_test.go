package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// clauses is the contract. Resource versions are opaque in it: equal or not, never greater.
func clauses() map[string]func(*testing.T, subject) {
	return map[string]func(*testing.T, subject){
		"an object is created, read, updated and deleted": lifeCycle,
		"a missing object is not found":                   missing,
		"the generation counts changes of the spec":       generation,
		"a stale update is a conflict":                    staleUpdate,
		"of simultaneous updates one wins":                racingUpdates,
		"a deletion keeps to its preconditions":           preconditions,
		"status is kept apart from spec":                  statusApart,
		"functions are selected by their package":         functionsOfAPackage,
		"callers are selected by their target":            callersOfAFunction,
		"lists take selectors":                            selectors,
		"namespaces and kinds are apart":                  namespaces,
		"arguments are left unaltered":                    unalteredArguments,
		"a cancelled write stores nothing":                cancelledWrite,
		"a route is held by one trigger at a time":        routeOwnership,
		"of simultaneous creations of one route one wins": racingRoutes,
		"a watch starts with what is there":               watchFromNothing,
		"a watch resumes from a version":                  watchFromVersion,
		"objects enter and leave a watch's selector":      watchSelector,
		"a watch keeps to its namespace and kind":         watchScope,
		"a watch from too far back has expired":           watchExpiry,
		"a watch ends when stopped or cancelled":          watchEnd,
		"a secret's values come only when asked for":      concealedValues,
		"an update keeps the values that it leaves nil":   keptValues,
		"a config map has no generation and no status":    nativeLifeCycle,
		"secrets and config maps are validated":           nativeValidation,
	}
}

func lifeCycle(t *testing.T, s subject) {
	envs := s.Environments("default")
	sent := environment("node", "web")
	created := create(t, envs, sent)
	if created.UID == "" || created.ResourceVersion == "" || created.CreationTimestamp.IsZero() {
		t.Errorf("the store's own metadata is incomplete: %+v", created.ObjectMeta)
	}
	testkit.Same(t, "type", created.TypeMeta, metav1.TypeMeta{APIVersion: "fission.io/v1", Kind: "Environment"})
	testkit.Same(t, "spec", created.Spec, sent.Spec)
	testkit.Same(t, "labels", created.Labels, sent.Labels)
	testkit.Same(t, "read back", get(t, envs, "node"), created)
	refused(t, "second creation", errorOf(envs.Create(t.Context(), sent)), metav1.StatusReasonAlreadyExists)

	updated := update(t, envs, sent, grow) // With no resource version, it is unconditional.
	testkit.Same(t, "pool size", updated.Spec.Poolsize, 1)
	testkit.Same(t, "UID", updated.UID, created.UID)
	testkit.Same(t, "creation time", updated.CreationTimestamp, created.CreationTimestamp)
	testkit.Same(t, "list", list(t, envs, metav1.ListOptions{}).Items, []*types.Environment{updated})

	remove(t, envs, "node")
	testkit.Same(t, "list after deletion", names(list(t, envs, metav1.ListOptions{})), nil)
	if again := create(t, envs, sent); again.UID == created.UID {
		t.Error("a new object of the same name has the old one's UID")
	}
}

func missing(t *testing.T, s subject) {
	ctx, envs, absent := t.Context(), s.Environments("default"), environment("absent")
	create(t, envs, environment("node"))
	refused(t, "Update", errorOf(envs.Update(ctx, absent)), metav1.StatusReasonNotFound)
	refused(t, "UpdateStatus", errorOf(envs.UpdateStatus(ctx, absent)), metav1.StatusReasonNotFound)
	for _, name := range []string{"absent", "", "node/status", "node?x", "%6Eode"} {
		refused(t, "Get "+name, errorOf(envs.Get(ctx, name)), metav1.StatusReasonNotFound)
		refused(t, "Delete "+name, envs.Delete(ctx, name, metav1.Preconditions{}), metav1.StatusReasonNotFound)
	}
}

func generation(t *testing.T, s subject) {
	envs := s.Environments("default")
	env := create(t, envs, environment("node"))
	for _, step := range []struct {
		name       string
		edit       func(*types.Environment)
		generation int64
		written    bool
	}{
		{"no change", func(*types.Environment) {}, 1, false},
		{"an empty section", func(env *types.Environment) { env.Spec.Runtime.PodSpec = &corev1.PodSpec{} }, 1, false},
		{"an empty map in a section", func(env *types.Environment) { env.Spec.Resources.Limits = corev1.ResourceList{} }, 1, false},
		{"a generation of the caller's", func(env *types.Environment) { env.Generation = 9 }, 1, false},
		{"a label", setTier("web"), 1, true},
		{"the spec", grow, 2, true},
	} {
		next := update(t, envs, env, step.edit)
		testkit.Same(t, "generation after "+step.name, next.Generation, step.generation)
		testkit.Same(t, "new version after "+step.name, next.ResourceVersion != env.ResourceVersion, step.written)
		env = next
	}
}

func staleUpdate(t *testing.T, s subject) {
	ctx, envs := t.Context(), s.Environments("default")
	stale := create(t, envs, environment("node"))
	current := update(t, envs, stale, grow)
	refused(t, "Update", errorOf(envs.Update(ctx, stale)), metav1.StatusReasonConflict)
	refused(t, "UpdateStatus", errorOf(envs.UpdateStatus(ctx, stale)), metav1.StatusReasonConflict)
	testkit.Same(t, "stored", get(t, envs, "node"), current)

	remove(t, envs, "node")
	create(t, envs, environment("node"))
	current.ResourceVersion = ""
	refused(t, "Update with a predecessor's UID", errorOf(envs.Update(ctx, current)), metav1.StatusReasonConflict)
}

func racingUpdates(t *testing.T, s subject) {
	envs := s.Environments("default")
	read := create(t, envs, environment("node"))
	winner := race(t, metav1.StatusReasonConflict, func(i int) error {
		env := read.DeepCopy()
		env.Spec.Poolsize = 100 + i
		return errorOf(envs.Update(t.Context(), env))
	})
	testkit.Same(t, "pool size", get(t, envs, "node").Spec.Poolsize, 100+winner)
}

func preconditions(t *testing.T, s subject) {
	ctx, envs := t.Context(), s.Environments("default")
	stale := create(t, envs, environment("node"))
	current := update(t, envs, stale, grow)
	refused(t, "another UID", envs.Delete(ctx, "node", metav1.Preconditions{UID: new(k8stypes.UID("other"))}), metav1.StatusReasonConflict)
	refused(t, "an old version", envs.Delete(ctx, "node", metav1.Preconditions{ResourceVersion: &stale.ResourceVersion}), metav1.StatusReasonConflict)
	testkit.Must(t, envs.Delete(ctx, "node", metav1.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}))
	refused(t, "Get", errorOf(envs.Get(ctx, "node")), metav1.StatusReasonNotFound)
}

func statusApart(t *testing.T, s subject) {
	envs := s.Environments("default")
	sent := environment("node")
	sent.Status.ObservedGeneration = 7
	created := create(t, envs, sent)
	testkit.Same(t, "status after Create", created.Status, types.Status{})

	report := created.DeepCopy()
	report.Status.ObservedGeneration, report.Spec.Poolsize, report.Labels = 1, 9, map[string]string{"tier": "web"}
	reported, err := envs.UpdateStatus(t.Context(), report)
	testkit.Must(t, err)
	want := created.DeepCopy()
	want.Status, want.ResourceVersion = report.Status, reported.ResourceVersion
	testkit.Same(t, "after UpdateStatus", reported, want)
	refused(t, "a status based on the one before", errorOf(envs.UpdateStatus(t.Context(), created)), metav1.StatusReasonConflict)

	updated := update(t, envs, created, grow) // Only the status has changed since this copy was read.
	testkit.Same(t, "status after Update", updated.Status, report.Status)
}

func selectors(t *testing.T, s subject) {
	create(t, s.Environments("b"), environment("node", "web"))
	create(t, s.Environments("a"), environment("python", "batch"))
	create(t, s.Environments("a"), environment("node"))
	all := s.Environments("")
	for _, c := range []struct{ labels, fields, want string }{
		{"", "", "a/node a/python b/node"},
		{"tier=web", "", "b/node"},
		{"tier!=web", "", "a/node a/python"},
		{"tier in (web, batch)", "", "a/python b/node"},
		{"!tier", "", "a/node"},
		{"", "metadata.name=node", "a/node b/node"},
		{"", "metadata.namespace!=a", "b/node"},
		{"tier", "metadata.namespace=a", "a/python"},
		{"tier=none", "", ""},
	} {
		found := list(t, all, metav1.ListOptions{LabelSelector: c.labels, FieldSelector: c.fields})
		testkit.Same(t, fmt.Sprintf("labels %q and fields %q", c.labels, c.fields), strings.Join(names(found), " "), c.want)
	}
	for _, bad := range []metav1.ListOptions{{LabelSelector: "tier in web"}, {FieldSelector: "metadata.name"}, {FieldSelector: "spec.version=3"}} {
		what := bad.LabelSelector + bad.FieldSelector
		refused(t, "List by "+what, errorOf(all.List(t.Context(), bad)), metav1.StatusReasonBadRequest)
		refused(t, "Watch by "+what, errorOf(all.Watch(t.Context(), bad)), metav1.StatusReasonBadRequest)
	}
}

func functionsOfAPackage(t *testing.T, s subject) {
	functions := s.Functions("a")
	for name, pkg := range map[string]string{"one": "shared", "two": "shared", "shared": "other"} {
		fn := &types.Function{ObjectMeta: metav1.ObjectMeta{Name: name}}
		fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "node", pkg
		create(t, functions, fn)
	}
	const field = "spec.package.packageref.name"
	for selector, want := range map[string]string{
		field + "=shared": "a/one a/two", field + "!=shared": "a/shared", field + "=shared,metadata.name=two": "a/two", field + "=node": "",
	} {
		testkit.Same(t, selector, strings.Join(names(list(t, functions, metav1.ListOptions{FieldSelector: selector})), " "), want)
	}
	byPackage := metav1.ListOptions{FieldSelector: field + "=shared"}
	refused(t, "Watch by package", errorOf(functions.Watch(t.Context(), byPackage)), metav1.StatusReasonBadRequest)
	refused(t, "List of another kind by package", errorOf(s.Environments("a").List(t.Context(), byPackage)), metav1.StatusReasonBadRequest)
}

func namespaces(t *testing.T, s subject) {
	anywhere, theirs := s.Environments(""), environment("node")
	theirs.Namespace = "team"
	create(t, anywhere, theirs)
	create(t, anywhere, environment("node"))
	create(t, s.HTTPTriggers("team"), route("node", "/node", "GET"))
	testkit.Same(t, "all", names(list(t, anywhere, metav1.ListOptions{})), []string{"default/node", "team/node"})
	testkit.Same(t, "one namespace", names(list(t, s.Environments("team"), metav1.ListOptions{})), []string{"team/node"})
	testkit.Same(t, "Get with no namespace", get(t, anywhere, "node").Namespace, "default")
	refused(t, "Create in another's namespace", errorOf(s.Environments("other").Create(t.Context(), theirs)), metav1.StatusReasonBadRequest)

	remove(t, s.Environments("team"), "node")
	testkit.Same(t, "environments left", names(list(t, anywhere, metav1.ListOptions{})), []string{"default/node"})
	testkit.Same(t, "routes left", names(list(t, s.HTTPTriggers(""), metav1.ListOptions{})), []string{"team/node"})
}

func unalteredArguments(t *testing.T, s subject) {
	for _, namespace := range []string{"", "team"} {
		envs := s.Environments(namespace)
		for i, write := range []func(context.Context, *types.Environment) (*types.Environment, error){envs.Create, envs.Update, envs.UpdateStatus} {
			sent := environment("node", "web")
			sent.Namespace, sent.Spec.Poolsize, sent.Spec.Runtime.PodSpec = namespace, i, &corev1.PodSpec{}
			sent.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "True", Reason: "Available"}}
			before := sent.DeepCopy()
			result, err := write(t.Context(), sent)
			testkit.Must(t, err)
			result.Labels["tier"] = "scribbled" // Nor does the result share memory with it, or with the store.
			testkit.Same(t, fmt.Sprint("argument of write ", i), sent, before)
			testkit.Same(t, "stored labels", get(t, envs, "node").Labels, before.Labels)
		}
	}
}

func cancelledWrite(t *testing.T, s subject) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Environments("").Create(ctx, environment("node")); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want context.Canceled", err)
	}
	testkit.Same(t, "stored", names(list(t, s.Environments(""), metav1.ListOptions{})), nil)
}

func routeOwnership(t *testing.T, s subject) {
	ctx, routes := t.Context(), s.HTTPTriggers("default")
	first := create(t, routes, route("first", "/a", "POST"))
	rival := route("rival", "/a", "GET", "POST")
	_, err := s.HTTPTriggers("team").Create(ctx, rival)
	refused(t, "the same route in another namespace", err, metav1.StatusReasonAlreadyExists)
	if !strings.Contains(fmt.Sprint(err), `"first"`) {
		t.Errorf("the error does not name the route's holder: %v", err)
	}

	second := create(t, routes, route("second", "/a", "GET")) // The refused rival holds nothing.
	second.Spec.Methods = []string{"POST"}
	refused(t, "an update onto a held route", errorOf(routes.Update(ctx, second)), metav1.StatusReasonAlreadyExists)

	update(t, routes, first, func(r *types.HTTPTrigger) { r.Spec.RelativeURL = "/b" })
	refused(t, "a route whose update failed", errorOf(routes.Create(ctx, rival)), metav1.StatusReasonAlreadyExists)
	remove(t, routes, "second")
	create(t, routes, rival)
}

func racingRoutes(t *testing.T, s subject) {
	routes := s.HTTPTriggers("default")
	winner := race(t, metav1.StatusReasonAlreadyExists, func(i int) error {
		return errorOf(routes.Create(t.Context(), route(fmt.Sprint("route-", i), "/hello", "GET")))
	})
	testkit.Same(t, "stored", names(list(t, routes, metav1.ListOptions{})), []string{fmt.Sprint("default/route-", winner)})
}

// race makes many attempts at once, and returns the only one that may succeed.
func race(t *testing.T, losers metav1.StatusReason, attempt func(int) error) int {
	t.Helper()
	errs, start := make([]error, 16), make(chan struct{})
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() {
			<-start
			errs[i] = attempt(i)
		})
	}
	close(start)
	running.Wait()
	var winners []int
	for i, err := range errs {
		if err == nil {
			winners = append(winners, i)
		} else {
			refused(t, fmt.Sprint("attempt ", i), err, losers)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("attempts %v succeeded, want exactly one", winners)
	}
	return winners[0]
}
