package charts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/testkit"
)

// pods has those of the Deployments and of the logger, by name.
func (r release) pods(t *testing.T) map[string]corev1.PodTemplateSpec {
	t.Helper()
	pods := map[string]corev1.PodTemplateSpec{"logger": decode[appsv1.DaemonSet](t, r["DaemonSet"]["fission/logger"]).Spec.Template}
	for _, name := range r.names("Deployment") {
		name = strings.TrimPrefix(name, "fission/")
		pods[name] = r.pod(t, name)
	}
	return pods
}

// settings are those of a pod's flags and variables that have a word in their names.
func settings(pod corev1.PodTemplateSpec, word string) (found []string) {
	found = slices.Clone(pod.Spec.Containers[0].Args)
	for _, variable := range pod.Spec.Containers[0].Env {
		if from := variable.ValueFrom; from != nil {
			variable.Value = from.SecretKeyRef.Name + "/" + from.SecretKeyRef.Key
		}
		found = append(found, variable.Name+"="+variable.Value)
	}
	return slices.DeleteFunc(found, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !strings.Contains(strings.ToLower(name), word)
	})
}

func TestTheLoggerMayOnlyReadLogsAndWriteItsCheckpoints(t *testing.T) {
	rendered := render(t, "{logger: {extraHostPaths: [/var/lib/docker/containers]}, nodeSelector: {pool: platform}}")
	pod := rendered.pods(t)["logger"].Spec
	writable := map[string]bool{}
	for i, volume := range pod.Volumes {
		if mount := pod.Containers[0].VolumeMounts[i]; volume.HostPath != nil && volume.Name == mount.Name {
			writable[volume.HostPath.Path] = !mount.ReadOnly
		}
	}
	testkit.Same(t, "the node's directories, and whether they are writable", writable,
		map[string]bool{"/var/log/pods": false, "/var/lib/docker/containers": false, "/var/lib/fission-logger/fission": true})
	testkit.Same(t, "the capabilities", pod.Containers[0].SecurityContext.Capabilities, &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}})
	testkit.Same(t, "the tokens", pod.Volumes[0].Secret.Items, []corev1.KeyToPath{{Key: "role-token", Path: "role-token"}})
	account := decode[corev1.ServiceAccount](t, rendered["ServiceAccount"]["fission/"+pod.ServiceAccountName])
	testkit.Same(t, "whether it has a Kubernetes token", account.AutomountServiceAccountToken, new(false))
	testkit.Same(t, "its nodes", pod.NodeSelector, map[string]string{"kubernetes.io/os": "linux"})
}

func TestThePoolManagerIsToldIfThereIsNoLogger(t *testing.T) {
	for values, want := range map[string]int{"{}": 0, "logger: {enabled: false}": 1} {
		testkit.Same(t, "--no-logger with "+values, len(settings(render(t, values).pod(t, "poolmgr"), "--no-logger")), want)
	}
}

func TestEachSettingReachesOnlyTheRolesThatUseIt(t *testing.T) {
	rendered := render(t, `
logs: {retentionHours: 24, maxSize: 5Gi, influxdb: {secret: db, privateCA: true}}
platformLog: {format: json, level: warn}
traces: {env: {OTEL_TRACES_SAMPLER_ARG: 0.25}, headersSecret: vendor}`)
	for name, pod := range rendered.pods(t) {
		logs, influxdb, traces := []string{"--log-format=json", "--log-level=warn"}, []string{}, []string{}
		if name == "storage" {
			testkit.Same(t, "the certificates", pod.Spec.Volumes[2].Secret.SecretName+" "+pod.Spec.Containers[0].VolumeMounts[2].MountPath, "db /influxdb")
			logs = append(logs, "--log-retention=24h", "--log-max-size=5Gi")
			influxdb = []string{"--influxdb-ca-file=/influxdb/ca.crt", "INFLUXDB_URL=db/url", "INFLUXDB_USERNAME=db/username", "INFLUXDB_PASSWORD=db/password"}
		}
		if name != "logger" {
			traces = []string{"OTEL_TRACES_SAMPLER_ARG=0.25", "OTEL_EXPORTER_OTLP_HEADERS=vendor/headers"}
		}
		testkit.Same(t, name, slices.Concat(settings(pod, "--log-"), settings(pod, "influxdb"), settings(pod, "otel_")), slices.Concat(logs, influxdb, traces))
	}
}

func TestPrometheusFindsAndReachesEveryRole(t *testing.T) {
	rendered := render(t, "metrics: {podMonitor: {install: true, labels: {release: mine}}, scraperNamespaces: [monitoring]}")
	var monitor struct {
		Metadata struct{ Labels map[string]string }
		Spec     struct {
			Selector            struct{ MatchLabels map[string]string }
			PodMetricsEndpoints []struct{ Port string }
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(rendered["PodMonitor"]["fission/fission"]), &monitor))
	testkit.Same(t, "the monitor's label", monitor.Metadata.Labels["release"], "mine")
	for name, pod := range rendered.pods(t) {
		testkit.Same(t, name+"'s annotations", pod.Annotations["prometheus.io/scrape"]+" "+pod.Annotations["prometheus.io/port"], "true 8881")
		for label, value := range monitor.Spec.Selector.MatchLabels {
			testkit.Same(t, name+"'s label "+label, pod.Labels[label], value)
		}
		if !slices.Contains(pod.Spec.Containers[0].Ports, corev1.ContainerPort{Name: monitor.Spec.PodMetricsEndpoints[0].Port, ContainerPort: 8881}) {
			t.Errorf("%s lacks the monitor's port", name)
		}
	}
	internal := decode[networkingv1.NetworkPolicy](t, rendered["NetworkPolicy"]["fission/fission-platform"]).Spec.Ingress[1]
	testkit.Same(t, "who else may reach the internal ports", internal.From[1].NamespaceSelector.MatchExpressions[0].Values, []string{"monitoring"})

	rendered = render(t, "metrics: {annotations: false}")
	testkit.Same(t, "monitors by default", rendered.names("PodMonitor"), nil)
	testkit.Same(t, "annotations that were turned off", rendered.pod(t, "router").Annotations, nil)
}

// "helm upgrade --reuse-values" renders the new templates with the old chart's values.yaml.
func TestValuesReusedFromAChartWithoutLogsGiveTheDefaults(t *testing.T) {
	chart := t.TempDir()
	testkit.Must(t, os.CopyFS(chart, os.DirFS("fission-bundle")))
	file, values := filepath.Join(chart, "values.yaml"), map[string]any{}
	text, err := os.ReadFile(file)
	testkit.Must(t, err)
	testkit.Must(t, yaml.Unmarshal(text, &values))
	for _, section := range []string{"limits", "logs", "logger", "platformLog", "metrics", "traces"} {
		delete(values, section)
	}
	text, err = yaml.Marshal(values)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(file, text, 0o600))

	const tokens = "credentials: {adminToken: aaaaaaaaaaaaaaaa, roleToken: rrrrrrrrrrrrrrrr}\n"
	const elsewhere = "storage: {s3: {bucket: b, endpoint: 'http://s3.example', credentialsSecret: keys}}\nqueues: {nats: {secret: mine}}\n"
	for reused, fresh := range map[string]string{"": "", "logger: {tolerations: []}": "logger: {tolerations: []}", elsewhere: elsewhere + "logs: {persistent: false}"} {
		got, _ := templateOf(t, chart, tokens+reused)
		want, err := template(t, tokens+fresh)
		testkit.Must(t, err)
		testkit.Same(t, "the release with "+reused, got, want)
	}
}
