//go:build cluster

package cluster_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/cluster"
)

// apply applies a file of testdata, in which $PROBE is the probe's code.
func (p platform) apply(name string) {
	p.t.Helper()
	manifest, err := os.ReadFile("testdata/" + name)
	testkit.Must(p.t, err)
	probe, err := os.ReadFile("testdata/probe.js")
	testkit.Must(p.t, err)
	filled := strings.ReplaceAll(string(manifest), "$PROBE", base64.StdEncoding.EncodeToString(probe))
	p.kubectl("apply", "-f", p.file(name, filled))
}

func TestAppliedYAMLMakesPodsWithItsSettings(t *testing.T) {
	p := use(t)
	p.apply("settings.yaml")
	p.fission("route", "wait", "--name", "applied", "--for", "condition=Ready")
	p.fission("fn", "update", "--name", "applied", "--fntimeout", "30") // It returns once all routers have the function.
	url := p.Router + "/applied?read="
	answer := post(url + "/etc/greeting/text").answer(t)
	testkit.Same(t, "the variable and the volume", answer.Colour+" "+answer.File, "green hello")
	testkit.Same(t, "the service account's token", post(url+"/var/run/secrets/kubernetes.io/serviceaccount/token").answer(t).File, "")

	pod := p.awaitPods("functionName=applied,environmentName=custom", 1)[0]
	runtime := pod.Spec.Containers[0]
	testkit.Same(t, "the pod", pod.Name, answer.Pod)
	testkit.Same(t, "resources", runtime.Resources.Requests.Cpu().String()+" "+runtime.Resources.Limits.Memory().String(), "20m 200Mi")
	testkit.Same(t, "the pull secret", pod.Spec.ImagePullSecrets[0].Name, "registry")
	testkit.Same(t, "the grace period", *pod.Spec.TerminationGracePeriodSeconds, 45)
	testkit.Same(t, "the node selector", pod.Spec.NodeSelector, map[string]string{"kubernetes.io/os": "linux"})
	if listed := p.kubectl("get", "fn"); !strings.Contains(listed, "READY") || !strings.Contains(listed, "True") {
		t.Errorf("kubectl get fn prints:\n%s", listed)
	}

	// What the apiserver would have refused gets a condition, and no pod.
	p.awaitDescription("privileged", `Invalid.*podspec\.hostNetwork.*securityContext\.privileged`)

	p.awaitPods("environmentName=custom", 3)
	p.kubectl("delete", "fn", "applied")
	p.awaitPods("environmentName=custom", 2)
	p.kubectl("delete", "environment", "custom")
	p.awaitPods("environmentName=custom", 0)
}

func TestOnlyThePoolManagerCanSpecialize(t *testing.T) {
	p := use(t)
	for _, runtime := range []string{"node", "python", "binary"} {
		p.fission("env", "create", "--name", runtime, "--image", runtime, "--poolsize", "1")
	}
	warm, body := p.awaitWarm(3), p.file("request", `{"filepath": "/etc/passwd", "load": {"FunctionMetadata": {}}}`)
	for _, pod := range warm {
		for target, refusal := range map[string]string{
			":8000/proxy/fetcher/v1/specialize": "provide credentials",
			":8000/proxy/fetcher/v1/release":    "provide credentials",
			":8888/proxy/v2/specialize":         "Forbidden",
		} {
			if _, err := p.Kubectl("create", "--raw", "/api/v1/namespaces/default/pods/"+pod+target, "-f", body); !strings.Contains(fmt.Sprint(err), refusal) {
				t.Errorf("%s%s: got %v", pod, target, err)
			}
		}
	}
	if pod := post(p.deploy("mine")).answer(t).Pod; !strings.Contains(strings.Join(warm, " "), pod) {
		t.Errorf("the refused calls spoiled the warm pods %v: %s answered", warm, pod)
	}
}

func TestAColdStartCallsNoKubernetesAPI(t *testing.T) {
	p := useNode(t)
	url, warm := p.deploy("cold"), p.awaitWarm(1)
	p.kubectl("delete", "rolebinding", "fission-poolmgr", "fission-router")
	testkit.Eventually(t, func() error {
		if _, err := p.Kubectl("auth", "can-i", "patch", "pods", "--as", "system:serviceaccount:"+cluster.Namespace+":fission-poolmgr"); err == nil {
			return errors.New("the pool manager still has its rights")
		}
		return nil
	})
	answered, unlabelled := post(url), p.pods("default", "functionName=cold")
	testkit.Must(t, p.Upgrade()) // It gives the rights back.
	testkit.Same(t, "the pod", answered.answer(t).Pod, warm[0])
	testkit.Same(t, "pods labelled without the right to", len(unlabelled), 0)
	p.awaitPods("functionName=cold", 1)
	p.awaitWarm(1)
}

func TestARuntimeThatEndsGetsNoMoreRequests(t *testing.T) {
	p := useNode(t)
	url := p.deploy("fragile", "--concurrency", "1")
	first := post(url).answer(t).Pod
	post(url+"act=exit").want(t, http.StatusBadGateway, "function_error")
	if podsOf(startLoad(t, url, 4).next(200)).Has(first) {
		t.Errorf("%s still answers", first)
	}
	p.kubectl("wait", "--for", "delete", "pod/"+first, "--timeout", "30s")
}

func TestWhatKeepsPodsFromRunningBecomesACondition(t *testing.T) {
	p := useNode(t, "--maxmemory", "100")
	url := p.deploy("subject")

	post(url+"act=hoard").want(t, http.StatusBadGateway, "function_error")
	p.awaitDescription("subject", `InstancesHealthy=False \(OOMKilled\): .*100Mi.*--maxmemory`)
	p.awaitLog("subject", `(?m)^\[fission\] .*killed.*100Mi.*--maxmemory`)
	post(url).answer(t)

	p.fission("fn", "create", "--name", "greedy", "--env", "node", "--url", "/greedy", "--method", "POST",
		"--code", p.file("greedy.js", "for (const hoard = []; ; ) hoard.push(Buffer.alloc(1 << 20, 1));"))
	post(p.Router+"/greedy").want(t, http.StatusInternalServerError, "while loading.*100Mi")
	p.awaitDescription("greedy", `Ready=False \(OOMKilled\)`)

	// Nothing listens on the node's port 1, so no registry is asked.
	p.fission("fn", "delete", "--name", "greedy")
	p.refused("cannot be pulled", "env", "update", "--name", "node", "--image", "localhost:1/absent:1")
	p.awaitDescription("subject", `Ready=False \(ImagePullFailed\): .*localhost:1/absent:1.*--imagepullsecret`)
	post(url).answer(t)
	post(p.deploy("newcomer")).want(t, http.StatusInternalServerError, "cannot be pulled")
	p.fission("fn", "delete", "--name", "newcomer")

	p.refused("Insufficient cpu", "env", "update", "--name", "node", "--image", "node", "--mincpu", "900000")
	p.awaitDescription("subject", `Ready=False \(Unschedulable\): .*Insufficient cpu.*--mincpu`)

	p.fission("env", "update", "--name", "node", "--mincpu", "10")
	post(url).answer(t)
	if text := p.fission("fn", "describe", "--name", "subject"); strings.Contains(text, "False") {
		t.Errorf("after the cure:\n%s", text)
	}
	p.awaitPods("environmentName=node", 2)
}

func TestRequestsWaitForRoomInAQuota(t *testing.T) {
	p := useNode(t)
	serving, once := p.deploy("serving", "--concurrency", "1"), p.deploy("once", "--onceonly")
	p.kubectl("create", "quota", "few", "--hard", "pods=2")
	t.Cleanup(func() { p.kubectl("delete", "quota", "few") })
	p.kubectl("wait", "quota/few", "--for", "jsonpath={.status.used.pods}=1")
	post(serving).answer(t)
	for range 3 {
		post(once).answer(t)
	}

	post(p.deploy("filler")).answer(t)
	p.awaitDescription("serving", `(?s)Ready=True.*InstancesHealthy=False \(QuotaExceeded\)`)
	p.awaitDescription("once", `Ready=False \(QuotaExceeded\).*raise the quota`)
}

func TestOneStuckPodDoesNotBlockItsPool(t *testing.T) {
	p := useNode(t)
	url := p.deploy("later")
	p.awaitWarm(1)
	// A pod cannot start without the config map, which leaves time to spoil one. Only the kubelet reads a podspec's.
	p.kubectl("patch", "environment", "node", "--type", "merge", "-p",
		`{"spec": {"runtime": {"podspec": {"containers": [{"name": "node", "envFrom": [{"configMapRef": {"name": "late"}}]}]}}}}`)
	p.awaitDescription("later", `Ready=False .*"late" not found`)
	pending := p.kubectl("get", "pods", "-l", "environmentName=node", "--field-selector", "status.phase=Pending", "-o", "name")
	p.kubectl("set", "image", strings.Fields(pending)[0], "node=localhost:1/absent:1")
	p.kubectl("create", "configmap", "late")
	t.Cleanup(func() { p.kubectl("delete", "configmap", "late") })
	p.awaitWarm(1)
	p.awaitPods("environmentName=node", 1)
	post(url).answer(t)
}

func TestARuntimeThatKnowsOnlyFissionsProtocol(t *testing.T) {
	p := use(t)
	code := p.file("greeting", "hello")
	for _, c := range []struct {
		name, version, want string
		flags               []string
	}{
		{"one", "1", "^v1 /userfunc/user hello$", []string{"--code", code}},
		{"two", "2", "^v2 /userfunc/deployarchive hello$", []string{"--code", code}},
		{"zip", "3", "^v2 /userfunc/deployarchive/greeting hello$", []string{"--deploy", code, "--deploy", "testdata/probe.js", "--entrypoint", "greeting"}},
	} {
		p.fission("env", "create", "--name", c.name, "--image", p.Image("plain-env"), "--version", c.version)
		p.fission(append([]string{"fn", "create", "--name", c.name, "--env", c.name, "--prefix", "/" + c.name, "--method", "POST", "--concurrency", "1"}, c.flags...)...)
		post(p.Router+"/"+c.name+"/path").want(t, http.StatusOK, c.want)
	}

	// By now the runtime has closed the routers' idle connections, which must cost no request and no pod.
	pod := p.awaitPods("functionName=one", 1)[0].Name
	for range 6 {
		testkit.Same(t, "the pod that answers", post(p.Router+"/one").header.Get("X-Pod"), pod)
	}
	for _, path := range []string{"/specialize", "/v2/specialize", "/V2/Specialize/", "/%73pecialize", "//specialize", "/a/../specialize"} {
		post(p.Router+"/one"+path).want(t, http.StatusNotFound, "runtime keeps")
	}

	p.fission("fn", "create", "--name", "broken", "--env", "zip", "--url", "/broken", "--method", "POST", "--code", code, "--entrypoint", "absent")
	post(p.Router+"/broken").want(t, http.StatusInternalServerError, "deployarchive/absent")
}

func TestNewDeployHasItsMinimumAndItsOwnResources(t *testing.T) {
	p := useNode(t, "--maxmemory", "100")
	url := p.deploy("own", "--executortype", "newdeploy", "--minscale", "2", "--maxscale", "2", "--minmemory", "120", "--maxmemory", "150")
	for _, pod := range p.awaitPods("functionName=own", 2) {
		testkit.Same(t, "the memory limit", pod.Spec.Containers[0].Resources.Limits.Memory().String(), "150Mi")
	}
	if answers := startLoad(t, url+"work=100", 8).next(100); podsOf(answers).Len() != 2 {
		t.Errorf("pods %v answered", podsOf(answers).UnsortedList())
	}
}

func TestAnImageIsAFunction(t *testing.T) {
	p := use(t)
	p.kubectl("create", "configmap", "words", "--from-literal", "WHOM=world")
	t.Cleanup(func() { p.kubectl("delete", "configmap", "words") })
	p.fission("fn", "run-container", "--name", "image", "--image", p.Image("plain-env"), "--port", "8000",
		"--args", "-port=8000 -serve=$GREETING,$WHOM", "--env-var", "GREETING=hello", "--configmap", "words")
	p.fission("route", "create", "--name", "image", "--function", "image", "--prefix", "/image", "--method", "POST", "--createingress")
	first := post(p.Router + "/image/specialize")
	first.want(t, http.StatusOK, "^hello,world\n$")
	testkit.Eventually(t, func() error {
		if paths := p.kubectl("get", "ingress", "-n", cluster.Namespace, "-o", "jsonpath={..paths[*].path} {..service.name}"); paths != "/image router" {
			return fmt.Errorf("the Ingresses have %q", paths)
		}
		return nil
	})

	p.rollOut("poolmgr")
	testkit.Same(t, "the pod after a new pool manager", post(p.Router+"/image").header.Get("X-Pod"), first.header.Get("X-Pod"))
	p.fission("fn", "update-container", "--name", "image", "--env-var", "GREETING=bye")
	post(p.Router+"/image").want(t, http.StatusOK, "^bye,world\n$")

	p.refused("exit status 2\nflag provided but not defined", "fn", "update-container", "--name", "image", "--args", "-unknown")
	post(p.Router+"/image").want(t, http.StatusOK, "^bye,world\n$")
	p.awaitLog("image", `(?ms)^flag provided but not defined.*^\[fission\] .*exit status 2$`)
	p.fission("fn", "delete", "--name", "image")
	p.awaitPods("functionName=image", 0)
}
