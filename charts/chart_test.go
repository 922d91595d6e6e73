// Package charts tests what the chart renders and refuses. test/cluster tests it installed.
package charts

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/testkit"
)

// template runs helm template with a values file.
func template(t *testing.T, values string) (string, error) {
	t.Helper()
	return templateOf(t, "./fission-bundle", values)
}

func templateOf(t *testing.T, chart, values string) (string, error) {
	t.Helper()
	cmd := exec.Command(testkit.Need(t, "helm"), "template", "fission", chart, "--namespace", "fission", "--values", "-")
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	cmd.Stdin = strings.NewReader(values)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// release is rendered documents, by kind and then by name.
type release map[string]map[string]string

func render(t *testing.T, values string) release {
	t.Helper()
	output, err := template(t, values)
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, output)
	}
	rendered := release{}
	for document := range strings.SplitSeq(output, "\n---\n") {
		var object struct {
			Kind     string
			Metadata struct{ Namespace, Name string }
		}
		testkit.Must(t, yaml.Unmarshal([]byte(document), &object))
		if rendered[object.Kind] == nil {
			rendered[object.Kind] = map[string]string{}
		}
		rendered[object.Kind][object.Metadata.Namespace+"/"+object.Metadata.Name] = document
	}
	return rendered
}

func (r release) names(kind string) []string { return slices.Sorted(maps.Keys(r[kind])) }

func decode[T any](t *testing.T, document string) (object T) {
	t.Helper()
	if document == "" {
		t.Fatalf("the %T was not rendered", object)
	}
	testkit.Must(t, yaml.UnmarshalStrict([]byte(document), &object))
	return object
}

func (r release) pod(t *testing.T, deployment string) corev1.PodTemplateSpec {
	t.Helper()
	return decode[appsv1.Deployment](t, r["Deployment"]["fission/"+deployment]).Spec.Template
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"replicas: 2":                                                              "replicas",
		"router: {replica: 2}":                                                     "replica",
		"router: {replicas: 0}":                                                    "/router/replicas",
		"router: {service: {type: Ingress}}":                                       "/router/service/type",
		"router: {trustedProxies: [nginx]}":                                        "/router/trustedProxies",
		"poolmgr: {resources: {memory: 1Gi}}":                                      "/poolmgr/resources",
		"storage: {replicas: 2}":                                                   "replicas",
		"storage: {volume: {size: 10}}":                                            "/storage/volume/size",
		"storage: {s3: {bucket: b}}":                                               "needs storage.s3.endpoint",
		"storage: {s3: {region: r}}":                                               "without storage.s3.bucket",
		"kubewatcher: {extraRules: [{resources: [things]}]}":                       "apiGroups",
		"queues: {maxTopicSize: 10}":                                               "/queues/maxTopicSize",
		"queues: {nats: {files: [creds]}}":                                         "without queues.nats.secret",
		"logs: {retentionHours: 7d}":                                               "/logs/retentionHours",
		"logs: {influxdb: {password: p}}":                                          "password",
		"logger: {extraHostPaths: [docker]}":                                       "/logger/extraHostPaths",
		"platformLog: {level: loud}":                                               "/platformLog/level",
		"traces: {env: {HTTPS_PROXY: a}}":                                          "HTTPS_PROXY",
		"logs: {influxdb: {privateCA: true}}":                                      "without logs.influxdb.secret",
		"layout: one":                                                              "/layout",
		"namespaces: []":                                                           "/namespaces",
		"namespaces: default":                                                      "/namespaces",
		"namespaces: [a, a]":                                                       "/namespaces",
		"namespaces: ['a,b']":                                                      "/namespaces",
		"image: {registry: 'https://a.example'}":                                   "/image/registry",
		"image: {tag: 1.10}":                                                       "/image/tag",
		"fetcher: {imagePullPolicy: always}":                                       "/fetcher/imagePullPolicy",
		"shutdown: {timeoutSeconds: 30s}":                                          "/shutdown/timeoutSeconds",
		"crds: {install: 'false'}":                                                 "/crds/install",
		"router: {login: {enabled: true, password: short}}":                        "/router/login/password",
		"router: {login: {username: 'a:b'}}":                                       "/router/login/username",
		"router: {login: {password: a long password}}":                             "without router.login.enabled",
		`credentials: {roleToken: "aaaaaaaaaaaaaaaa\nshort"}`:                      "/credentials/roleToken",
		"credentials: {adminToken: short}":                                         "/credentials/adminToken",
		"credentials: {create: false, roleToken: aaaaaaaaaaaaaaaa}":                "remove credentials.adminToken",
		"credentials: {adminToken: aaaaaaaaaaaaaaaa, roleToken: aaaaaaaaaaaaaaaa}": "must differ",
	} {
		if output, err := template(t, values); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want a refusal that mentions %q, got (%v):\n%.300s", values, want, err, output)
		}
	}
}

func TestOneValueSelectsTheRegistry(t *testing.T) {
	for values, want := range map[string]string{
		"{}": "fission-bundle:dev; --image-tag=dev --image-pull-policy=IfNotPresent; fission-bundle:dev IfNotPresent",
		"image: {registry: 'a.example:5000/b/', tag: v1, pullPolicy: Always, pullSecrets: [c, d]}": "a.example:5000/b/fission-bundle:v1; " +
			"--image-registry=a.example:5000/b --image-tag=v1 --image-pull-policy=Always --image-pull-secrets=c,d; " +
			"a.example:5000/b/fission-bundle:v1 Always",
		"fetcher: {image: 'mine:1', imagePullPolicy: Never}": "fission-bundle:dev; --image-tag=dev --image-pull-policy=IfNotPresent; mine:1 Never",
	} {
		container := render(t, values).pod(t, "poolmgr").Spec.Containers[0]
		flags := slices.DeleteFunc(container.Args, func(arg string) bool { return !strings.HasPrefix(arg, "--image-") })
		variables := map[string]string{}
		for _, variable := range container.Env {
			variables[variable.Name] = variable.Value
		}
		testkit.Same(t, values, fmt.Sprintf("%s; %s; %s %s", container.Image, strings.Join(flags, " "),
			variables["FETCHER_IMAGE"], variables["FETCHER_IMAGE_PULL_POLICY"]), want)
	}
}

func TestOnlyTheAPIServerHoldsTheAdminToken(t *testing.T) {
	rendered := render(t, "{}")
	for deployment, want := range map[string][]string{
		"apiserver": {"role-token", "admin-token"}, "router": {"role-token"}, "poolmgr": {"role-token"},
		"buildermgr": {"role-token"}, "storage": {"role-token"}, "timer": {"role-token"}, "mqt": {"role-token"}, "kubewatcher": {"role-token"},
	} {
		var keys []string
		for _, item := range rendered.pod(t, deployment).Spec.Volumes[0].Secret.Items {
			keys = append(keys, item.Key)
		}
		testkit.Same(t, deployment, keys, want)
	}
}

func TestNothingIsGrantedClusterWideAndSecretsOnlyWhereNeeded(t *testing.T) {
	rendered := render(t, "namespaces: [a, b]")
	testkit.Same(t, "cluster-wide grants", slices.Concat(rendered.names("ClusterRole"), rendered.names("ClusterRoleBinding")), nil)
	testkit.Same(t, "the number of Roles", len(rendered["Role"]), 24)
	onSecrets := map[string]string{}
	for name, document := range rendered["Role"] {
		for _, rule := range decode[rbacv1.Role](t, document).Rules {
			granted := slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs)
			if len(rule.Resources) == 0 || slices.Contains(granted, "*") {
				t.Errorf("%s has the rule %v", name, granted)
			}
			if slices.Contains(granted, "secrets") {
				onSecrets[name] = strings.Join(rule.Verbs, " ")
			}
		}
	}
	const read, all = "get list watch", "get list watch create update delete"
	testkit.Same(t, "the grants on Secrets", onSecrets, map[string]string{
		"a/fission-apiserver": all, "a/fission-poolmgr": read, "a/fission-buildermgr": "get", "a/fission-mqt": "get",
		"b/fission-apiserver": all, "b/fission-poolmgr": read, "b/fission-buildermgr": "get", "b/fission-mqt": "get",
	})
}

func TestTheWatcherGetsOnlyToReadFurtherKinds(t *testing.T) {
	rendered := render(t, "kubewatcher: {extraRules: [{apiGroups: [a.example], resources: [things]}]}")
	rules := decode[rbacv1.Role](t, rendered["Role"]["default/fission-kubewatcher"]).Rules
	testkit.Same(t, "the last rule", rules[len(rules)-1],
		rbacv1.PolicyRule{APIGroups: []string{"a.example"}, Resources: []string{"things"}, Verbs: []string{"list", "watch"}})
}

func TestTheSingleLayoutIsOnePodWithEveryRoleButStorage(t *testing.T) {
	rendered := render(t, "{layout: single, shutdown: {delaySeconds: 20, timeoutSeconds: 100}, nodeSelector: {disk: ssd}}")
	testkit.Same(t, "the Deployments", rendered.names("Deployment"), []string{"fission/fission-bundle", "fission/storage"})
	pod := rendered.pod(t, "fission-bundle")
	testkit.Same(t, "the grace period", *pod.Spec.TerminationGracePeriodSeconds, 130)
	testkit.Same(t, "the node selector", pod.Spec.NodeSelector, map[string]string{"disk": "ssd"})
	for _, name := range []string{"apiserver", "router", "router-internal"} {
		for label, value := range decode[corev1.Service](t, rendered["Service"]["fission/"+name]).Spec.Selector {
			testkit.Same(t, "the label "+label+", which Service "+name+" selects", pod.Labels[label], value)
		}
	}
}

func TestWhatIsStoredIsOnAClaimThatOutlastsTheReleaseOrElsewhere(t *testing.T) {
	rendered := render(t, "{}")
	claim := decode[corev1.PersistentVolumeClaim](t, rendered["PersistentVolumeClaim"]["fission/fission-archives"])
	testkit.Same(t, "the claim's policy", claim.Annotations["helm.sh/resource-policy"], "keep")
	storage := decode[appsv1.Deployment](t, rendered["Deployment"]["fission/storage"]).Spec
	testkit.Same(t, "the strategy", storage.Strategy.Type, appsv1.RecreateDeploymentStrategyType)
	testkit.Same(t, "the volume", storage.Template.Spec.Volumes[1].PersistentVolumeClaim.ClaimName, claim.Name)
	for _, caller := range []string{"apiserver", "router", "poolmgr", "buildermgr", "mqt", "kubewatcher"} {
		if args := rendered.pod(t, caller).Spec.Containers[0].Args; !slices.Contains(args, "--storage-url=http://storage.fission.svc:8881") {
			t.Errorf("%s is not told where storage is: %q", caller, args)
		}
	}

	const s3, nats = "storage: {s3: {bucket: b, endpoint: 'http://s3.example:9000', credentialsSecret: keys}}\n", "queues: {nats: {secret: mine}}\n"
	for _, values := range []string{s3, nats, s3 + nats} {
		testkit.Same(t, "the volume with "+values, render(t, values).pod(t, "storage").Spec.Volumes[1].PersistentVolumeClaim.ClaimName, claim.Name)
	}
	testkit.Same(t, "the claims with InfluxDB too", render(t, s3+nats+"logs: {influxdb: {secret: db}}").names("PersistentVolumeClaim"), nil)
	rendered = render(t, s3+nats+"logs: {persistent: false}")
	testkit.Same(t, "the claims with logs that need not last", rendered.names("PersistentVolumeClaim"), nil)
	pod := rendered.pod(t, "storage").Spec
	testkit.Same(t, "the place to spool", pod.Volumes[1].EmptyDir, &corev1.EmptyDirVolumeSource{})
	settings := slices.DeleteFunc(pod.Containers[0].Args, func(arg string) bool { return !strings.HasPrefix(arg, "--s3-") })
	for _, variable := range pod.Containers[0].Env {
		settings = append(settings, variable.Name+" from "+variable.ValueFrom.SecretKeyRef.Name)
	}
	testkit.Same(t, "the settings", settings,
		[]string{"--s3-bucket=b", "--s3-endpoint=http://s3.example:9000", "FISSION_NATS_URL from mine", "AWS_ACCESS_KEY_ID from keys", "AWS_SECRET_ACCESS_KEY from keys"})
}

func TestEveryRoleThatHandlesMessagesIsGivenTheUsersNATS(t *testing.T) {
	rendered := render(t, "queues: {nats: {secret: mine, files: [ca.crt, creds]}}")
	for _, role := range []string{"apiserver", "router", "mqt", "kubewatcher", "storage"} {
		pod := rendered.pod(t, role).Spec
		container := pod.Containers[0]
		flags := slices.DeleteFunc(container.Args, func(arg string) bool { return !strings.HasPrefix(arg, "--nats-") })
		testkit.Same(t, role, append(flags, container.Env[0].Name, pod.Volumes[len(pod.Volumes)-1].Secret.SecretName),
			[]string{"--nats-ca-file=/nats/ca.crt", "--nats-creds-file=/nats/creds", "FISSION_NATS_URL", "mine"})
	}
	testkit.Same(t, "the pool manager's volumes", len(rendered.pod(t, "poolmgr").Spec.Volumes), 1)
}

func TestOptingOut(t *testing.T) {
	usual := render(t, "{}")
	for kind, values := range map[string]string{
		"CustomResourceDefinition": "crds: {install: false}",
		"DaemonSet":                "logger: {enabled: false}",
		"NetworkPolicy":            "networkPolicies: {install: false}",
		"PersistentVolumeClaim":    "storage: {volume: {existingClaim: mine}}",
		"Secret":                   "credentials: {create: false}",
	} {
		if with, without := usual.names(kind), render(t, values).names(kind); len(with) == 0 || len(without) > 0 {
			t.Errorf("the chart makes %v by default, and %v with %s", with, without, values)
		}
	}
}
