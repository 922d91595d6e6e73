//go:build cluster

package cluster_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/cluster"
	"example.com/fission-bundle/test/internal/harness"
	"example.com/fission-bundle/types"
)

func (p platform) rollOut(deployment string) {
	p.t.Helper()
	p.replacing("app.kubernetes.io/component="+deployment, func() {
		p.kubectl("rollout", "restart", "-n", cluster.Namespace, "deployment/"+deployment)
		p.kubectl("rollout", "status", "-n", cluster.Namespace, "deployment/"+deployment, "--timeout", "2m")
	})
}

// replacing waits, after the change, until the roles' pods that had these labels before it have gone.
func (p platform) replacing(selector string, change func()) {
	p.t.Helper()
	old := strings.Fields(p.kubectl("get", "pods", "-n", cluster.Namespace, "-l", selector, "-o", "name"))
	change()
	p.kubectl(append([]string{"wait", "-n", cluster.Namespace, "--for", "delete", "--timeout", "2m"}, old...)...)
}

func (p platform) upgrade(values ...string) {
	p.t.Helper()
	p.replacing("app.kubernetes.io/name=fission-bundle", func() { testkit.Must(p.t, p.Upgrade(values...)) })
}

func (p platform) scale(deployment, replicas string) {
	p.t.Helper()
	p.kubectl("scale", "-n", cluster.Namespace, "deployment/"+deployment, "--replicas", replicas)
}

func (p platform) scalePoolManager(replicas string) { p.scale("poolmgr", replicas) }

// deployLarge is deploy with code that only the storage role can hold.
func (p platform) deployLarge(name string) string {
	p.t.Helper()
	probe, err := os.ReadFile("testdata/probe.js")
	testkit.Must(p.t, err)
	p.fission("fn", "create", "--name", name, "--env", "node", "--url", "/"+name, "--method", "POST",
		"--code", p.file("large.js", string(probe)+"//"+strings.Repeat("x", types.MaxLiteralSize)))
	return p.Router + "/" + name
}

func (p platform) stopPoolManager() {
	p.t.Helper()
	p.t.Cleanup(func() { p.scalePoolManager("1") })
	p.replacing("fission.io/poolmgr", func() { p.scalePoolManager("0") })
}

func (p platform) leader() string {
	p.t.Helper()
	return p.kubectl("get", "-n", cluster.Namespace, "lease/fission-poolmgr", "-o", "jsonpath={.spec.holderIdentity}")
}

func TestLimitsHoldAcrossRoutersAndNeitherStarves(t *testing.T) {
	for _, slots := range []int{1, 3} {
		t.Run(fmt.Sprint(slots, " requests a pod"), func(t *testing.T) {
			p := useNode(t)
			url := p.deploy("single", "--concurrency", "1", "--requestsperpod", fmt.Sprint(slots)) + "work=5"
			pod := post(url).answer(t).Pod
			traffic := startLoad(t, url, 16)
			served := map[string]int{}
			for _, a := range traffic.next(600) {
				served[a.Router]++
			}
			for router, requests := range served {
				if len(served) != 2 || requests < 60 {
					t.Errorf("router %s has had %d turns; all have had %v", router, requests, served)
				}
			}
			traffic.wantOnly(pod, slots)
			p.awaitPods("functionName=single", 1)
		})
	}
}

func TestDeletingAFunctionsPodFailsNoRequest(t *testing.T) {
	p := useNode(t)
	traffic := startLoad(t, p.deploy("steady", "--concurrency", "1", "--requestsperpod", "10")+"work=50", 6)
	for range 3 {
		doomed := traffic.next(20)[19].Pod
		p.kubectl("delete", "pod", doomed, "--timeout", "30s") // Well before its grace period is over.
		if podsOf(traffic.next(20)).Has(doomed) {
			t.Fatal("the deleted pod still answers")
		}
	}
}

func TestRolesComeAndGoUnderLoad(t *testing.T) {
	p := useNode(t)
	url, quiet := p.deploy("steady", "--concurrency", "1", "--requestsperpod", "2")+"work=20", p.deploy("quiet", "--concurrency", "1", "--idletimeout", "600")
	pod, quietPod, warm := post(url).answer(t).Pod, post(quiet).answer(t).Pod, p.awaitWarm(1)
	traffic := startLoad(t, url, 6)
	survived := func(what string) {
		t.Helper()
		traffic.wantOnly(pod, 2)
		testkit.Same(t, "the idle function's pod after "+what, post(quiet).answer(t).Pod, quietPod)
	}

	p.rollOut("poolmgr")
	survived("a new pool manager")
	testkit.Same(t, "warm pods", p.awaitWarm(1), warm)
	p.rollOut("router")
	survived("new routers")

	// Warm pods follow a change of the platform's images, and specialized ones stay.
	p.upgrade("podAnnotations.upgraded=yes", "fetcher.imagePullPolicy=Never", "poolmgr.replicas=2", "apiserver.replicas=2")
	survived("an upgrade")
	if now := p.awaitWarm(1); slices.Equal(now, warm) {
		t.Errorf("the warm pod %v is still the one of before the upgrade", now)
	}
	testkit.Same(t, "the fetcher's pull policy", "Never",
		p.kubectl("get", "pod", p.awaitWarm(1)[0], "-o", "jsonpath={.spec.containers[1].imagePullPolicy}"))
	post(p.deploy("later")).answer(t) // With the token of before.
	p.upgrade()
	survived("a second upgrade")
}

func TestAColdRequestWaitsForThePoolManager(t *testing.T) {
	p := useNode(t)
	warm, cold, doomed := p.deploy("warm"), p.deploy("cold"), p.deploy("doomed")
	post(doomed).answer(t)
	traffic := startLoad(t, warm+"work=5", 4)
	traffic.next(100)
	p.stopPoolManager()
	testkit.Same(t, "the holder of the Lease after SIGTERM", p.leader(), "")

	waiting := make(chan reply, 1)
	go func() { waiting <- post(cold) }()
	p.kubectl("delete", "function", "doomed")
	if len(waiting) > 0 {
		t.Fatalf("with no pool manager, the request got %+v", <-waiting)
	}
	p.scalePoolManager("1")
	(<-waiting).answer(t)
	traffic.next(100)
	p.awaitPods("functionName=doomed", 0)
}

// A process of this machine can be killed outright, which no pod can be through the API.
func TestAStandbyTakesOverFromALeaderThatCrashes(t *testing.T) {
	p := useNode(t)
	url := p.deploy("steady", "--concurrency", "1", "--requestsperpod", "2") + "work=20"
	pod := post(url).answer(t).Pod
	traffic := startLoad(t, url, 6)

	token := p.kubectl("get", "-n", cluster.Namespace, "secret/"+kube.CredentialsSecret, "-o", `go-template={{index .data "role-token" | base64decode}}`)
	kubeconfig := p.file("kubeconfig", p.kubectl("config", "view", "--minify", "--flatten"))
	p.must(harness.Run("kubectl", "--kubeconfig", kubeconfig, "config", "set-context", "--current", "--namespace", cluster.Namespace))
	registry, tag, _ := strings.Cut(p.Image("*"), "/*:")
	outsider, err := harness.Start(p.Bin, filepath.Join(t.TempDir(), "data"), "--poolmgr", "--kubeconfig", kubeconfig, "--namespaces", "default,team",
		"--internal-addr", ":0", "--token-file", p.file("token", token), "--image-registry", registry, "--image-tag", tag)
	testkit.Must(t, err)
	defer outsider.Kill()
	_, port, _ := strings.Cut(strings.TrimPrefix(outsider.Internal, "http://"), ":")
	leads := func() bool { return strings.HasSuffix(p.leader(), ":"+port) }
	if leads() {
		t.Fatal("the Lease was taken from a leader that is well")
	}

	p.stopPoolManager()
	testkit.Eventually(t, func() error {
		if !leads() {
			return errors.New("the standby has not taken over")
		}
		return nil
	})
	post(p.deploy("first")).answer(t)
	cold := p.deploy("cold")
	p.scalePoolManager("1")
	outsider.Kill()
	post(cold).answer(t)
	traffic.wantOnly(pod, 2)

	// Once any router would have reported, the adopted instance is the new leader's to stop.
	p.fission("fn", "delete", "--name", "first")
	p.awaitPods("functionName=first", 0)
	traffic.wantOnly(pod, 2)
}

func TestALeaderThatLosesItsLeaseStandsAgain(t *testing.T) {
	p := useNode(t)
	url := p.deploy("steady", "--concurrency", "1") + "work=5"
	pod := post(url).answer(t).Pod
	traffic := startLoad(t, url, 4)
	p.kubectl("delete", "-n", cluster.Namespace, "lease/fission-poolmgr")
	post(p.deploy("cold")).answer(t)
	traffic.wantOnly(pod, 1)
	testkit.Same(t, "restarts", p.pods(cluster.Namespace, "fission.io/poolmgr")[0].Status.ContainerStatuses[0].RestartCount, 0)
}

func TestAPodThatFellUnreadyBetweenLeadersIsReplaced(t *testing.T) {
	p := useNode(t)
	url := p.deploy("probed", "--concurrency", "1")
	p.kubectl("patch", "environment", "node", "--type", "merge", "-p", `{"spec": {"runtime": {"container": {"readinessProbe":
		{"periodSeconds": 1, "failureThreshold": 1, "timeoutSeconds": 10, "exec": {"command": ["test", "!", "-e", "/tmp/ill"]}}}}}}`)
	p.fission("env", "update", "--name", "node", "--poolsize", "0") // It returns once the patch is live too.
	ill := post(url).answer(t).Pod
	p.stopPoolManager()
	p.kubectl("exec", ill, "-c", "node", "--", "touch", "/tmp/ill")
	p.kubectl("wait", "pod/"+ill, "--for", "condition=Ready=False")
	p.scalePoolManager("1")
	p.kubectl("wait", "pod/"+ill, "--for", "delete")
	post(url).answer(t)
}

func TestAColdStartWaitsForTheStorageRole(t *testing.T) {
	p := useNode(t)
	url := p.deployLarge("large")
	p.t.Cleanup(func() { p.scale("storage", "1") })
	p.replacing("fission.io/storage", func() { p.scale("storage", "0") })
	post(p.deploy("small")).answer(t)
	p.scale("storage", "1")
	post(url).answer(t)
}

func TestADeletedNamespaceHarmsNoOther(t *testing.T) {
	p := useNode(t)
	t.Cleanup(func() {
		p.kubectl("create", "namespace", "team")
		testkit.Must(t, p.Upgrade())
	})
	p.kubectl("delete", "namespace", "team")
	p.rollOut("poolmgr")
	p.rollOut("router")
	post(p.deploy("unharmed")).answer(t)
	if _, err := p.Fission("check"); !strings.Contains(fmt.Sprint(err), `namespace "team" is out of reach`) {
		t.Errorf("fission check gives: %v", err)
	}
}

// reinstall keeps the resources. Uninstall fails unless the functions' pods go.
func (p platform) reinstall(values ...string) {
	p.t.Helper()
	testkit.Must(p.t, p.Uninstall())
	again, err := cluster.Install(p.Bin, values...)
	testkit.Must(p.t, err)
	*p.Platform = *again
}

func TestOnePodRunsAllRolesOnWhatAnUninstallHasKept(t *testing.T) {
	p := useNode(t)
	post(p.deploy("kept", "--concurrency", "1")).answer(t)
	p.deployLarge("large")
	p.reinstall("layout=single", "logger.enabled=false")
	t.Cleanup(func() { p.reinstall() })
	testkit.Same(t, "the platform's pods, with that of storage", len(p.pods(cluster.Namespace, "app.kubernetes.io/name=fission-bundle")), 2)
	post(p.Router + "/large").answer(t)
	p.awaitLog("large", `not kept, because the cluster has no logger`)
	url := p.Router + "/kept?work=5"
	pod := post(url).answer(t).Pod
	t.Run("restarting it under load", func(t *testing.T) {
		traffic := startLoad(t, url, 4)
		platform{p.Platform, t}.rollOut("fission-bundle")
		traffic.wantOnly(pod, 1)
	})
}
