package source

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// The scripts of test/e2e try a real API server. This one says what that cannot be made to.
func newFinder(t *testing.T, objects http.HandlerFunc) Finder {
	resource := func(kind, scope, shortName, verbs string) string {
		singular := strings.ToLower(kind)
		return fmt.Sprintf(`{"resource":"%ss","singularResource":%q,"responseKind":{"kind":%q},"scope":%q,"shortNames":[%q],"verbs":["list",%q]}`,
			singular, singular, kind, scope, shortName, verbs)
	}
	plain := func(kind, shortName string) string { return resource(kind, "Namespaced", shortName, "watch") }
	group := func(name string, resources ...string) string {
		return fmt.Sprintf(`{"metadata":{"name":%q},"versions":[{"version":"v1","resources":[%s]},{"version":"v1beta1","resources":[%[2]s]}]}`,
			name, strings.Join(resources, ","))
	}
	discovery := map[string][]string{
		"/api": {group("", plain("Pod", "po"), plain("Event", "ev"), plain("Secret", "sec"), resource("Node", "Cluster", "no", "watch"))},
		"/apis": {
			group("a.example.com", plain("Widget", "wd"), plain("Job", "aj"), plain("Function", "af"), plain("Secret", "as")),
			group("b.example.com", plain("Widget", "bw")), group("batch", plain("Job", "j")), group("events.k8s.io", plain("Event", "ev")),
			group("fission.io", plain("Function", "fn")), group("metrics.k8s.io", resource("Metric", "Namespaced", "m", "get")),
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if groups := discovery[r.URL.Path]; groups != nil {
			fmt.Fprintf(w, `{"kind":"APIGroupDiscoveryList","items":[%s]}`, strings.Join(groups, ","))
		} else {
			objects(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cluster, err := kube.New(&rest.Config{Host: server.URL}, "fission")
	testkit.Must(t, err)
	return InCluster(cluster)
}

func describe(found Source, err error) string {
	if obstacle, ok := errors.AsType[*Obstacle](err); ok {
		return obstacle.Reason
	} else if err != nil {
		return err.Error()
	}
	return found.Kind().String() + " " + found.Kind().Version
}

func TestNamesOfAClustersKinds(t *testing.T) {
	finder := newFinder(t, http.NotFound)
	for name, want := range map[string]string{
		"POD": "pods v1", "pods": "pods v1", "po": "pods v1", "pods.": "pods v1",
		"event": "events v1", "ev.events.k8s.io": "events.events.k8s.io v1",
		"job": "jobs.batch v1", "Job.A.Example.com": "jobs.a.example.com v1", "function": "functions.fission.io v1",
		"widget": types.ReasonKindAmbiguous, "wd": "widgets.a.example.com v1", "widgets.b.example.com": "widgets.b.example.com v1",
		"gadget": types.ReasonKindNotFound, "pods.batch": types.ReasonKindNotFound, "jobs.": types.ReasonKindNotFound,
		"node": types.ReasonKindNotWatchable, "metrics": types.ReasonKindNotWatchable,
		"Secret": types.ReasonKindNotWatchable, "sec": types.ReasonKindNotWatchable, "secrets.a.example.com": "secrets.a.example.com v1",
	} {
		testkit.Same(t, name, describe(finder.Find(t.Context(), Query{Type: name})), want)
	}
}

func TestWithoutAClusterEveryStoredKindButSecretsIsFound(t *testing.T) {
	wanted := map[string]string{"cm": "configmaps v1", "FN.fission.io": "functions.fission.io v1", "secret": types.ReasonClusterRequired, "pod": types.ReasonClusterRequired}
	for _, kind := range kinds.All() {
		wanted[kind.Name] = kind.Plural() + ".fission.io v1"
	}
	for name, want := range wanted {
		testkit.Same(t, name, describe(InStore(client.Over(nil)).Find(t.Context(), Query{Type: name})), want)
	}
}

func TestAClusterIsListedByPagesAndWatchedToA410(t *testing.T) {
	finder := newFinder(t, func(w http.ResponseWriter, r *http.Request) {
		testkit.Same(t, "selection", r.URL.Path+" "+r.FormValue("labelSelector"), "/apis/batch/v1/namespaces/team/jobs a=b")
		switch r.FormValue("continue") + r.FormValue("resourceVersion") {
		case "":
			fmt.Fprint(w, `{"metadata":{"continue":"more","resourceVersion":"7"},"items":[{"metadata":{"name":"a"},"n":9007199254740993}]}`)
		case "more":
			fmt.Fprint(w, `{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"b"}}]}`)
		case "7":
			fmt.Fprint(w, `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"8"}}} {"type":"ADDED","obj`)
		default:
			fmt.Fprint(w, `{"type":"ERROR","object":{"kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		}
	})
	jobs, err := finder.Find(t.Context(), Query{Type: "job", Namespace: "team", Selector: "a=b"})
	testkit.Must(t, err)
	var listed []string
	position, err := jobs.List(t.Context(), func(object Object) { listed = append(listed, string(object.JSON)) })
	testkit.Must(t, err)
	testkit.Same(t, "objects", listed, []string{
		`{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"a"},"n":9007199254740993}`, `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"b"}}`,
	})

	next, err := jobs.Watch(t.Context(), position)
	testkit.Must(t, err)
	bookmark, err := next()
	testkit.Must(t, err)
	testkit.Same(t, "event", bookmark.Type, watch.Bookmark)
	if _, err := next(); !errors.Is(err, io.EOF) {
		t.Errorf("a watch that is cut off ends with %v", err)
	}
	next, err = jobs.Watch(t.Context(), bookmark.Object.ResourceVersion)
	testkit.Must(t, err)
	if _, err := next(); !apierrors.IsResourceExpired(err) {
		t.Errorf("a watch that has expired ends with %v", err)
	}
}
