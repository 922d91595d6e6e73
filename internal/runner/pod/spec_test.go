package pod

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

// podOf makes the pod of a template in YAML, for a platform in namespace home.
func podOf(t *testing.T, text string) (*corev1.Pod, error) {
	t.Helper()
	var template runner.Template
	testkit.Must(t, yaml.UnmarshalStrict([]byte(text), &template))
	return New(Config{Cluster: &kube.Cluster{Namespace: "home"}, Key: tokens.Of("the key"), Images: Images{Registry: "r.test/", Tag: "1"}}).podFor(template, "x")
}

func TestOnlyShortNamesMeanTheBuiltInImages(t *testing.T) {
	for image, want := range map[string]string{
		"node": "r.test/node-env:1", "python3": "r.test/python-env:1", "node:20": "node:20", "fission/node-env": "fission/node-env",
	} {
		for _, place := range []string{
			"Environment: {spec: {runtime: {image: '%s'}}}",
			"Environment: {spec: {runtime: {image: binary, container: {image: '%s'}}}}",
			"Environment: {metadata: {name: e}, spec: {runtime: {image: other, podspec: {containers: [{name: e, image: '%s'}]}}}}",
			"{Environment: {spec: {runtime: {image: binary}}}, Function: {metadata: {name: f}, spec: {podspec: {containers: [{name: f, image: '%s'}]}}}}",
		} {
			template := fmt.Sprintf(place, image)
			pod, err := podOf(t, template)
			testkit.Must(t, err)
			runtime := pod.Spec.Containers[0]
			testkit.Same(t, template, runtime.Image, want)
			testkit.Same(t, template+" is confined", runtime.SecurityContext.RunAsNonRoot != nil, image != want)
			testkit.Same(t, template+" may be reloadable", pod.Annotations[reloadableAnnotation] != "", image == want)
		}
	}
}

func TestAFunctionsSettingsLieOverItsEnvironments(t *testing.T) {
	pod, err := podOf(t, `
Environment:
  metadata: {name: fetcher, namespace: team}
  spec:
    resources: {requests: {cpu: 0, memory: 200Mi}, limits: {memory: 300Mi}}
    runtime:
      image: node
      container: {args: [a], env: [{name: KEPT, value: "1"}, {name: CHANGED, valueFrom: {secretKeyRef: {key: k}}}]}
      podspec: {tolerations: [{key: first}], restartPolicy: Always, terminationGracePeriodSeconds: 7}
Function:
  metadata: {name: mine, namespace: team}
  spec:
    resources: {limits: {memory: 100Mi}}
    podspec:
      tolerations: [{key: second}]
      containers:
        - {name: helper, image: busybox}
        - {name: mine, args: [b], env: [{name: CHANGED, value: "2"}]}
        - {name: fetcher, image: theirs, resources: {limits: {memory: 64Mi}}}
`)
	testkit.Must(t, err)
	var containers []string
	for _, c := range pod.Spec.Containers {
		containers = append(containers, fmt.Sprint(c.Name, " ", c.Image, " ", c.Resources.Limits.Memory(), " ", c.Lifecycle.PreStop.HTTPGet.Path))
	}
	testkit.Same(t, "containers", containers, []string{
		"runtime r.test/node-env:1 100Mi " + sidecar.DrainedPath,
		"helper busybox 0 " + sidecar.DrainedPath,
		"fetcher r.test/fission-bundle:1 64Mi " + sidecar.DrainedPath,
	})
	runtime := pod.Spec.Containers[0]
	testkit.Same(t, "args", runtime.Args, []string{"b"})
	testkit.Same(t, "env", runtime.Env[2:], []corev1.EnvVar{{Name: "KEPT", Value: "1"}, {Name: "CHANGED", Value: "2"}})
	testkit.Same(t, "requests", fmt.Sprint(len(runtime.Resources.Requests), " ", runtime.Resources.Requests.Memory()), "1 100Mi")
	testkit.Same(t, "tolerations", pod.Spec.Tolerations, []corev1.Toleration{{Key: "first"}, {Key: "second"}})
	testkit.Same(t, "grace period", *pod.Spec.TerminationGracePeriodSeconds, 7)
	testkit.Same(t, "restart policy", pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
}

func TestAPodGetsNoCredential(t *testing.T) {
	const template = `Environment: {metadata: {name: node, namespace: %s}, spec: {runtime: {container: {envFrom: [{secretRef: {name: fission-credentials}}]}}}}`
	if _, err := podOf(t, fmt.Sprintf(template, "home")); !strings.Contains(fmt.Sprint(err), "the platform's own Secret") {
		t.Errorf("in the platform's namespace: got %v", err)
	}
	pod, err := podOf(t, fmt.Sprintf(template, "team")) // There it is just a name.
	testkit.Must(t, err)
	if text := fmt.Sprint(pod); strings.Contains(text, "the key") || strings.Contains(text, sidecar.Token("the key", "team", pod.Name)) {
		t.Errorf("a secret is in %s", text)
	}
}

func TestOnlyAnImageThatIsNotOursIsStartedWithVariables(t *testing.T) {
	const text = `{Environment: {spec: {runtime: {image: %s}}}, Function: {spec: {env: [{name: A, value: $(B)}]}}}`
	for image, want := range map[string][]corev1.EnvVar{"node": {}, "theirs": {{Name: "A", Value: "$$(B)"}}} {
		var template runner.Template
		testkit.Must(t, yaml.Unmarshal(fmt.Appendf(nil, text, image), &template))
		testkit.Same(t, image+" is tailored", new(Runner).Tailors(template.Function, template.Environment), len(want) > 0)
		pod, err := podOf(t, fmt.Sprintf(text, image))
		testkit.Must(t, err)
		testkit.Same(t, image+"'s variables", pod.Spec.Containers[0].Env, append([]corev1.EnvVar{
			{Name: "FISSION_SECRETS_DIR", Value: "/secrets"}, {Name: "FISSION_CONFIGS_DIR", Value: "/configs"}}, want...))
	}
}

func TestAFetcherIsReachedWithTheKeyThatItsPodWasMadeWith(t *testing.T) {
	keys := tokens.Of("old")
	r := New(Config{Cluster: &kube.Cluster{Namespace: "home"}, Key: keys})
	pod, err := r.podFor(runner.Template{Environment: &types.Environment{}}, "x")
	testkit.Must(t, err)
	keys.Replace([]string{"new", "old", "older"})
	testkit.Same(t, "the token's digest", sidecar.Digest(r.tokenOf(pod)), settingsOf(pod).TokenDigest)
}
