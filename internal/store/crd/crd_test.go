//go:build cluster

package crd_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/crd"
	"example.com/fission-bundle/internal/store/crd/crdtest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

type site struct {
	*crdtest.Cluster
	store  *crd.Store
	client *client.Client
}

// TestStore has what is particular to Kubernetes. The contract test in package client has the rest.
func TestStore(t *testing.T) {
	cluster := crdtest.Start(t, "team", "team-b")
	store := crd.New(cluster.Cluster, nil)
	for name, test := range map[string]func(*testing.T, site){
		"kubectl keeps every field":                       everyField,
		"kubectl takes Fission's files":                   fissionFiles,
		"an environment's version is immutable":           immutableVersion,
		"an update keeps what others have added":          othersMetadata,
		"a new object has its first status":               firstStatus,
		"an object that does not decode harms nothing":    unreadable,
		"a namespace must be served, and exist":           unserved,
		"a merged watch misses nothing":                   mergedWatch,
		"a reflector's options cut nothing short":         reflectorOptions,
		"a route has one holder across processes":         claimsAcrossProcesses,
		"the lock on routes outlives its holder":          deadHolder,
		"a missing definition is not a missing object":    missingDefinition,
		"a version that is not an object's is a conflict": strangeVersions,
	} {
		cluster.Run(t, name, func(t *testing.T) { test(t, site{cluster, store, client.Over(store)}) })
	}
}

func (s site) apply(t *testing.T, kind, name, rest string, flags ...string) {
	t.Helper()
	s.Kubectl(t, manifest(kind, name, rest), append([]string{"apply", "-n", "team", "-f", "-"}, flags...)...)
}

func manifest(kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: fission.io/v1\nkind: %s\nmetadata: {name: %s}\n%s", kind, name, rest)
}

func get[T types.Object](t *testing.T, s site, name string) T {
	t.Helper()
	object, err := client.Of[T](s.client, "team").Get(t.Context(), name)
	testkit.Must(t, err)
	return object
}

func environment(name string) *types.Environment {
	return &types.Environment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: types.EnvironmentSpec{Version: 3, Runtime: types.Runtime{Image: "node"}}}
}

func route(name, path string) *types.HTTPTrigger {
	return &types.HTTPTrigger{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       types.HTTPTriggerSpec{RelativeURL: path, Method: "GET", FunctionReference: types.FunctionReference{Name: "hello"}},
	}
}

func errorOf[V any](_ V, err error) error { return err }

func says(t *testing.T, err error, is func(error) bool, words string) {
	t.Helper()
	if err == nil || is != nil && !is(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v (reason %q), want one with %q", err, apierrors.ReasonForError(err), words)
	}
}

func jsonOf(t *testing.T, object types.Object, part string) string {
	t.Helper()
	data, err := json.Marshal(reflect.ValueOf(object).Elem().FieldByName(part).Interface())
	testkit.Must(t, err)
	var sorted any
	testkit.Must(t, json.Unmarshal(data, &sorted))
	data, err = json.Marshal(sorted)
	testkit.Must(t, err)
	return string(data)
}

func next(t *testing.T, w watch.Interface) watch.Event {
	t.Helper()
	select {
	case event := <-w.ResultChan():
		return event
	case <-time.After(30 * time.Second):
		t.Fatal("the watch sent nothing")
		return watch.Event{}
	}
}

func everyField(t *testing.T, s site) {
	for _, kind := range kinds.All() {
		file, err := os.ReadFile(crdtest.Path(t, "types/testdata/"+kind.Name+".json"))
		testkit.Must(t, err)
		want := kind.New()
		testkit.Must(t, json.Unmarshal(file, want))
		s.Kubectl(t, string(file), "apply", "-f", "-")
		got, err := s.store.UpdateStatus(t.Context(), kind, want)
		testkit.Must(t, err)
		testkit.Same(t, kind.Name+" spec", jsonOf(t, got, "Spec"), jsonOf(t, want, "Spec"))
		testkit.Same(t, kind.Name+" status", jsonOf(t, got, "Status"), jsonOf(t, want, "Status"))
	}
	table := s.Kubectl(t, "", "get", "fission", "-n", "team")
	testkit.Same(t, "kinds with a READY column", strings.Count(table, " READY "), len(kinds.All())-1) // A version has no status.
	row := strings.Fields(s.Kubectl(t, "", "get", "fn", "checkout", "-n", "team", "--no-headers"))
	testkit.Same(t, "a function's row", row[:6], []string{"checkout", "python", "newdeploy", "checkout-v2", "True", "Available"})
}

func fissionFiles(t *testing.T, s site) {
	file, err := os.ReadFile("testdata/fission.yaml")
	testkit.Must(t, err)
	for _, how := range []string{"--server-side=false", "--server-side=true"} {
		for range 2 { // The second is a patch, in which null means something else.
			s.Kubectl(t, string(file), "apply", how, "-n", "team", "-f", "-")
		}
		for document := range strings.SplitSeq(string(file), "---\n") {
			kind, overREST := decodeYAML(t, document)
			got, err := s.store.Get(t.Context(), kind, "team", overREST.GetName())
			testkit.Must(t, err)
			testkit.Same(t, how+": "+kind.Name, jsonOf(t, got, "Spec"), jsonOf(t, overREST, "Spec"))
			testkit.Same(t, how+": faults", mirror.Invalid(got.(types.Resource)), nil)
			same, err := s.store.Update(t.Context(), kind, got)
			testkit.Must(t, err)
			testkit.Same(t, how+": version after writing it back", same.GetResourceVersion(), got.GetResourceVersion())
		}
		s.Kubectl(t, string(file), "delete", "-n", "team", "-f", "-", "--wait=false")
	}
}

func decodeYAML(t *testing.T, document string) (kinds.Kind, types.Object) {
	for _, kind := range kinds.All() {
		if strings.Contains(document, "\nkind: "+kind.Name+"\n") {
			object := kind.New()
			testkit.Must(t, yaml.Unmarshal([]byte(document), object))
			kinds.DropEmptySections(object)
			return kind, object
		}
	}
	t.Fatalf("no kind in %s", document)
	return kinds.Kind{}, nil
}

func immutableVersion(t *testing.T, s site) {
	s.apply(t, "Environment", "node", "spec: {version: 2, runtime: {image: node}}")
	for _, spec := range []string{"spec: {version: 3, runtime: {image: node}}", "spec: {runtime: {image: node}}"} {
		says(t, errorOf(s.Try(manifest("Environment", "node", spec), "apply", "-n", "team", "-f", "-")), nil, "cannot be changed")
	}
	says(t, errorOf(s.client.Environments("team").Update(t.Context(), environment("node"))), apierrors.IsInvalid, "cannot be changed")
}

func othersMetadata(t *testing.T, s site) {
	s.apply(t, "Environment", "owner", "spec: {version: 3, runtime: {image: node}}")
	s.apply(t, "Environment", "node", "spec: {version: 3, runtime: {image: node}}")
	s.Kubectl(t, "", "patch", "env", "node", "-n", "team", "--type=merge", "-p", fmt.Sprintf(`{"metadata": {"finalizers": ["example.com/keep"],
		"ownerReferences": [{"apiVersion": "fission.io/v1", "kind": "Environment", "name": "owner", "uid": %q}]}}`, get[*types.Environment](t, s, "owner").UID))
	defer s.Kubectl(t, "", "patch", "env", "node", "-n", "team", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	before, blind := get[*types.Environment](t, s, "node"), environment("node")
	blind.Spec.Poolsize = 2
	after, err := s.client.Environments("team").Update(t.Context(), blind)
	testkit.Must(t, err)
	testkit.Same(t, "counts", []int{len(after.Finalizers), len(after.OwnerReferences), len(after.Annotations), len(after.ManagedFields)}, []int{1, 1, 1, 0})
	before.ResourceVersion, before.Generation = after.ResourceVersion, 2
	testkit.Same(t, "metadata", after.ObjectMeta, before.ObjectMeta)
}

func firstStatus(t *testing.T, s site) {
	for _, kind := range kinds.All() {
		s.apply(t, kind.Name, "applied", "spec: {}")
		applied, err := s.store.Get(t.Context(), kind, "team", "applied")
		testkit.Must(t, err)
		sent := kind.New()
		sent.SetNamespace("team")
		sent.SetName("created")
		created, err := s.store.Create(t.Context(), kind, sent)
		testkit.Must(t, err)
		for _, object := range []types.Object{applied, created} {
			want := kind.New()
			want.SetCreationTimestamp(object.GetCreationTimestamp())
			kinds.InitializeStatus(want)
			testkit.Same(t, kind.Name+" "+object.GetName(), jsonOf(t, object, "Status"), jsonOf(t, want, "Status"))
		}
		var want string
		for _, c := range applied.(types.Resource).Observed().Conditions {
			want = fmt.Sprint(c.Type, " ", c.Status, " ", c.Reason, " ", c.Message)
		}
		testkit.Same(t, kind.Name+" as kubectl sees it", s.Kubectl(t, "", "get", kind.Plural()+".fission.io", "applied", "-n", "team",
			"-o", "jsonpath={.status.conditions[*]['type', 'status', 'reason', 'message']}"), want)
	}
}

func unreadable(t *testing.T, s site) {
	ctx, envs := t.Context(), s.client.Environments("team")
	w, err := envs.Watch(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	defer w.Stop()
	s.apply(t, "Environment", "bad", "spec: {version: 3, runtime: {image: node, podspec: {containers: [{name: a, env: 7}]}}}", "--server-side")
	testkit.Must(t, errorOf(envs.Create(ctx, environment("good"))))
	bad := next(t, w).Object.(*types.Environment)
	testkit.Same(t, "problem", mirror.Invalid(bad), &mirror.Problem{Reason: types.ReasonInvalid,
		Message: "spec: Invalid value: spec.runtime.podspec.containers[0].env: a JSON number does not fit a field of type []v1.EnvVar; correct it with kubectl"})
	testkit.Same(t, "the next event's problem", mirror.Invalid(next(t, w).Object.(*types.Environment)), nil)
	list, err := envs.List(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	testkit.Same(t, "listed", len(list.Items), 2)

	stored := func() string {
		return s.Kubectl(t, "", "get", "env", "bad", "-n", "team", "-o",
			`jsonpath={.spec} {.metadata.annotations} {.metadata.generation} {.metadata.managedFields[?(@.manager=="kubectl")].fieldsV1}`)
	}
	before := stored()
	bad.Status.ObservedGeneration = 1
	bad, err = envs.UpdateStatus(ctx, bad)
	testkit.Must(t, err)
	testkit.Same(t, "reported generation", bad.Status.ObservedGeneration, 1)
	says(t, errorOf(envs.Update(ctx, bad)), apierrors.IsBadRequest, "read only in part")
	testkit.Same(t, "what is stored", stored(), before)

	s.Kubectl(t, "", "patch", "env", "good", "-n", "team", "--subresource=status", "--type=merge", "-p", `{"status": {"conditions": 7}}`)
	testkit.Same(t, "the problem of a bad status", mirror.Invalid(get[*types.Environment](t, s, "good")), nil)

	replaced, err := envs.Update(ctx, environment("bad"))
	testkit.Must(t, err)
	testkit.Same(t, "the problem once replaced", mirror.Invalid(replaced), nil)
	s.apply(t, "Package", "bad", "spec: {deployment: {literal: not base64}}")
	testkit.Must(t, s.client.Packages("team").Delete(ctx, "bad", metav1.Preconditions{}))
}

func unserved(t *testing.T, s site) {
	ctx, confined := t.Context(), s.Confined(t, "team")
	store := crd.New(confined, []string{"team"})
	testkit.Must(t, store.Check(ctx))
	outside := client.Over(store).Environments("default")
	const words = `namespace "default" is not served; use one that is (team), or add it to the chart's namespaces value`
	says(t, errorOf(outside.Create(ctx, environment("node"))), apierrors.IsBadRequest, words)
	says(t, errorOf(outside.List(ctx, metav1.ListOptions{})), apierrors.IsBadRequest, words)
	says(t, errorOf(outside.Watch(ctx, metav1.ListOptions{})), apierrors.IsBadRequest, words)
	says(t, errorOf(outside.Get(ctx, "node")), apierrors.IsNotFound, words)
	says(t, errorOf(outside.Update(ctx, environment("node"))), apierrors.IsNotFound, words)
	says(t, errorOf(outside.UpdateStatus(ctx, environment("node"))), apierrors.IsNotFound, words)
	says(t, outside.Delete(ctx, "node", metav1.Preconditions{}), apierrors.IsNotFound, words)

	nowhere := s.client.Environments("nowhere")
	says(t, errorOf(nowhere.Create(ctx, environment("node"))), apierrors.IsBadRequest, `namespace "nowhere" does not exist`)
	says(t, errorOf(nowhere.Get(ctx, "node")), apierrors.IsNotFound, `environment "node" not found in namespace "nowhere"`)
	ungranted := client.Over(crd.New(confined, []string{"team", "nowhere"})).Environments("")
	testkit.Must(t, errorOf(ungranted.List(ctx, metav1.ListOptions{})))
	says(t, errorOf(ungranted.Watch(ctx, metav1.ListOptions{})), apierrors.IsForbidden, `"nowhere"; check that each namespace`)
	wholly := client.Over(crd.New(confined, []string{"neither", "nowhere"})).Environments("")
	says(t, errorOf(wholly.List(ctx, metav1.ListOptions{})), apierrors.IsForbidden, `"nowhere"; check that each namespace`)
}

func mergedWatch(t *testing.T, s site) {
	ctx, c := t.Context(), client.Over(crd.New(s.Cluster.Cluster, []string{"team-b", "team"}))
	listed, err := c.Environments("").List(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	for _, namespace := range []string{"default", "team", "team-b"} {
		testkit.Must(t, errorOf(s.client.Environments(namespace).Create(ctx, environment("node"))))
	}
	since := metav1.ListOptions{ResourceVersion: listed.ResourceVersion}
	all, err := c.Environments("").Watch(ctx, since)
	testkit.Must(t, err)
	defer all.Stop()
	first, second := next(t, all).Object.(types.Object), next(t, all).Object.(types.Object)
	testkit.Same(t, "namespaces", map[string]bool{first.GetNamespace(): true, second.GetNamespace(): true}, map[string]bool{"team": true, "team-b": true})
	says(t, errorOf(c.Environments("").Watch(ctx, metav1.ListOptions{ResourceVersion: second.GetResourceVersion()})), apierrors.IsResourceExpired, "list again")
	says(t, errorOf(c.Environments("").Watch(ctx, metav1.ListOptions{ResourceVersion: "soon"})), apierrors.IsBadRequest, "did not come from this store")

	one, err := c.Environments("team-b").Watch(ctx, since)
	testkit.Must(t, err)
	defer one.Stop()
	testkit.Same(t, "namespace", next(t, one).Object.(types.Object).GetNamespace(), "team-b")
}

func reflectorOptions(t *testing.T, s site) {
	ctx, all := t.Context(), s.client.Environments("")
	for _, namespace := range []string{"team-b", "team"} {
		testkit.Must(t, errorOf(s.client.Environments(namespace).Create(ctx, environment("node"))))
	}
	list, err := all.List(ctx, metav1.ListOptions{Limit: 1, ResourceVersion: "0"})
	testkit.Must(t, err)
	if len(list.Items) != 2 || list.Items[0].Namespace != "team" {
		t.Fatalf("got %v, want both, in order", list.Items)
	}
	// Kubernetes would send a bookmark shortly before the watch's time is up.
	w, err := all.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(4))})
	testkit.Must(t, err)
	testkit.Same(t, "what comes before the end", next(t, w), watch.Event{})
}

func claimsAcrossProcesses(t *testing.T, s site) {
	for round := range 5 {
		errs := make([]error, 8)
		var running sync.WaitGroup
		for i := range errs {
			routes := client.Over(crd.New(s.Cluster.Cluster, nil)).HTTPTriggers([]string{"team", "team-b"}[i%2])
			name, contested, write := fmt.Sprint("r", round, "-", i), fmt.Sprint("/", round), routes.Create
			if i < 3 {
				testkit.Must(t, errorOf(routes.Create(t.Context(), route(name, "/"+name))))
				write = routes.Update
			}
			running.Go(func() { errs[i] = errorOf(write(t.Context(), route(name, contested))) })
		}
		running.Wait()
		winners := 0
		for _, err := range errs {
			if err == nil {
				winners++
			} else {
				says(t, err, apierrors.IsAlreadyExists, fmt.Sprint("already serves GET /", round))
			}
		}
		testkit.Same(t, "winners", winners, 1)
	}
	s.apply(t, "HTTPTrigger", "invalid", "spec: {relativeurl: /free, method: GET}")
	testkit.Must(t, errorOf(s.client.HTTPTriggers("team").Create(t.Context(), route("valid", "/free"))))
}

func deadHolder(t *testing.T, s site) {
	ctx, routes := t.Context(), s.client.HTTPTriggers("team")
	first, err := routes.Create(ctx, route("first", "/first"))
	testkit.Must(t, err)
	holder := func() string {
		return s.Kubectl(t, "", "get", "lease", "fission-routes", "-n", crdtest.Namespace, "-o", "jsonpath={.spec.holderIdentity}")
	}
	s.Kubectl(t, "", "patch", "lease", "fission-routes", "-n", crdtest.Namespace, "-p", `{"spec": {"holderIdentity": "dead"}}`)
	first.Spec.FunctionReference.Name = "another"
	testkit.Must(t, errorOf(routes.Update(ctx, first)))
	testkit.Same(t, "the holder after an update that claims nothing", holder(), "dead")

	started := time.Now()
	testkit.Must(t, errorOf(routes.Create(ctx, route("second", "/second"))))
	if waited := time.Since(started); waited < 10*time.Second {
		t.Errorf("the lock was taken from its holder after %v", waited)
	}
	testkit.Same(t, "the holder afterwards", holder(), "")
}

func missingDefinition(t *testing.T, s site) {
	if !s.Installed {
		t.Skip("the definitions are not this test's to delete")
	}
	defer s.Install(t)
	ctx, envs := t.Context(), s.client.Environments("team")
	const words = "definitions of environments; install the chart"
	s.Kubectl(t, "", "delete", "crd/environments.fission.io")
	testkit.Eventually(t, func() error {
		if s.store.Check(ctx) == nil {
			return errors.New("the check still passes")
		}
		return nil
	})
	says(t, s.store.Check(ctx), nil, words)
	says(t, errorOf(envs.Get(ctx, "node")), apierrors.IsServiceUnavailable, words)
	says(t, errorOf(envs.List(ctx, metav1.ListOptions{})), apierrors.IsServiceUnavailable, words)
	says(t, errorOf(envs.Create(ctx, environment("node"))), apierrors.IsServiceUnavailable, words)
	says(t, envs.Delete(ctx, "node", metav1.Preconditions{}), apierrors.IsServiceUnavailable, words)

	s.Kubectl(t, "", "delete", "--ignore-not-found", "-f", crdtest.Path(t, "charts/fission-bundle/files/crds"))
	says(t, s.store.Check(ctx), nil, "crds.install=true")
	says(t, errorOf(envs.Get(ctx, "node")), apierrors.IsServiceUnavailable, "crds.install=true")
}

func strangeVersions(t *testing.T, s site) {
	envs := s.client.Environments("team")
	env, err := envs.Create(t.Context(), environment("node"))
	testkit.Must(t, err)
	for _, env.ResourceVersion = range []string{"0", "1", "soon", "99999999999"} {
		says(t, errorOf(envs.Update(t.Context(), env)), apierrors.IsConflict, "has changed since it was read")
		says(t, errorOf(envs.UpdateStatus(t.Context(), env)), apierrors.IsConflict, "has changed since it was read")
	}
}
