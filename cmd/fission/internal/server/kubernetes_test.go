package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/testkit"
)

// The tests here are about the choice of a server. The scripts in test/e2e reach a real cluster.

// clusterWithPlatform answers every call with a list of one pod, after calling asked.
func clusterWithPlatform(t *testing.T, asked func()) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a", "namespace": "faas"}}]}`)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// homeWith returns a home directory whose kubeconfig has two contexts of one cluster.
func homeWith(t *testing.T, clusterURL string) string {
	home := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(home, ".kube"), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(home, ".kube", "config"), fmt.Appendf(nil, `{
        current-context: prod, clusters: [{name: c, cluster: {server: %q}}], contexts: [
        {name: prod, context: {cluster: c, namespace: team}}, {name: stage, context: {cluster: c}}, {name: broken, context: {cluster: gone}}]}`,
		clusterURL), 0o600))
	return home
}

func stoppedBundle(t *testing.T) string {
	dir := t.TempDir()
	unlock, err := datadir.Dir(dir).LockStore()
	testkit.Must(t, err)
	unlock()
	return dir
}

func find(t *testing.T, choice Choice, variables map[string]string) *Server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	variables["FISSION_TOKEN"] = "given"
	server, err := Find(ctx, choice, func(name string) string { return variables[name] })
	testkit.Must(t, err)
	testkit.Must(t, ctx.Err())
	return server
}

func TestTheFirstSettingChoosesTheServer(t *testing.T) {
	local, _ := listener(t)
	gone, _ := listener(t)
	gone.Close()
	home, running := homeWith(t, clusterWithPlatform(t, func() {})), announce(t, local.URL)
	const current = `the current kube context "prod"`
	for _, test := range []struct {
		choice                    Choice
		dir, contextVariable      string
		wantOrigin, wantNamespace string
		wantSurprise              bool
	}{
		{Choice{URL: local.URL, KubeContext: "prod"}, running, "prod", "--server", "", false},
		{Choice{KubeContext: "stage"}, running, "prod", `--kube-context "stage"`, "default", false},
		{Choice{}, running, "prod", `FISSION_KUBE_CONTEXT "prod"`, "team", false},
		{Choice{}, running, "", "connection.json in " + running, "", false},
		{Choice{}, stoppedBundle(t), "", current, "team", true},
		{Choice{}, announce(t, gone.URL), "", current, "team", true},
		// These two must not wait.
		{Choice{Patience: time.Hour}, "", "", current, "team", false},
		{Choice{Patience: time.Hour, KubeContext: "prod"}, stoppedBundle(t), "", `--kube-context "prod"`, "team", false},
	} {
		server := find(t, test.choice, map[string]string{"HOME": home, "FISSION_DATA_DIR": test.dir, "FISSION_KUBE_CONTEXT": test.contextVariable})
		if server.Origin != test.wantOrigin || server.ContextNamespace != test.wantNamespace || (server.Surprise != "") != test.wantSurprise {
			t.Errorf("%+v: chose %+v", test, server)
		}
	}
}

func TestABundleThatIsStartingWinsOverTheCurrentContext(t *testing.T) {
	local, _ := listener(t)
	start := func(dir string) {
		if err := datadir.Dir(dir).Announce(datadir.Connection{APIServer: local.URL}); err != nil {
			t.Error(err)
		}
	}
	first, again := t.TempDir(), stoppedBundle(t)
	defer time.AfterFunc(50*time.Millisecond, func() { start(again) }).Stop()
	for dir, asked := range map[string]func(){
		first: func() { start(first) },
		again: func() { t.Error("the cluster was asked") },
	} {
		server := find(t, Choice{Patience: time.Hour}, map[string]string{"HOME": homeWith(t, clusterWithPlatform(t, asked)), "FISSION_DATA_DIR": dir})
		testkit.Same(t, "the server", server.Location, local.URL)
	}
}

func TestEachFaultOfAKubeconfigHasItsRemedy(t *testing.T) {
	gone, _ := listener(t)
	gone.Close()
	home, damaged := homeWith(t, gone.URL), filepath.Join(t.TempDir(), "config")
	testkit.Must(t, os.WriteFile(damaged, []byte("{"), 0o600))
	for _, test := range []struct {
		context, kubeconfig string
		want                []string
	}{
		{"typo", "", []string{`no kube context "typo"`, "--kube-context: broken, prod, stage"}},
		{"prod", filepath.Join(home, "absent"), []string{"nor any other", "KUBECONFIG"}},
		{"prod", damaged, []string{"cannot read the kubeconfig", damaged, "Repair it"}},
		{"broken", "", []string{`"broken" cannot be used`, "Repair it"}},
		{"prod", "", []string{`cannot reach the cluster of kube context "prod"`, "connection refused", "kubectl --context prod version"}},
		{"", "", []string{"no server found", `kube context "prod"`, "Start fission-bundle"}},
	} {
		told := attempt(t, Choice{KubeContext: test.context}, map[string]string{"HOME": home, "KUBECONFIG": test.kubeconfig})
		for _, want := range test.want {
			if !strings.Contains(told, want) {
				t.Errorf("%+v: the user is told %q", test, told)
			}
		}
	}
}

func TestASilentClusterIsGivenUpOn(t *testing.T) {
	silence := make(chan struct{})
	defer close(silence)
	home := homeWith(t, clusterWithPlatform(t, func() { <-silence }))
	if told := attempt(t, Choice{KubeContext: "prod"}, map[string]string{"HOME": home}); !strings.Contains(told, "has not answered in time") {
		t.Errorf("the user is told %q", told)
	}
}
