package charts

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/testkit"
)

func TestAChangeOfTokensRestartsNothing(t *testing.T) {
	const values = `credentials: {adminToken: aaaaaaaaaaaaaaaa, roleToken: %q}`
	const both = "nnnnnnnnnnnnnnnn\nrrrrrrrrrrrrrrrr\n"
	before, after := render(t, fmt.Sprintf(values, "rrrrrrrrrrrrrrrr")), render(t, fmt.Sprintf(values, both))
	testkit.Same(t, "the tokens", decode[corev1.Secret](t, after["Secret"]["fission/fission-credentials"]).Data,
		map[string][]byte{"admin-token": []byte("aaaaaaaaaaaaaaaa"), "role-token": []byte(both)})
	testkit.Same(t, "the Deployments", after["Deployment"], before["Deployment"])
	testkit.Same(t, "the DaemonSets", after["DaemonSet"], before["DaemonSet"])
}

// secretFiles follows each flag that names a file to the Secret and the key that supply it.
func secretFiles(pod corev1.PodSpec) map[string]string {
	files, container := map[string]string{}, pod.Containers[0]
	for _, arg := range container.Args {
		flag, file, isFile := strings.Cut(arg, "-file=")
		if !isFile {
			continue
		}
		dir, key := path.Split(file)
		files[flag] = "nothing"
		for _, mount := range container.VolumeMounts {
			secret := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })].Secret
			if mount.MountPath+"/" == dir && mount.SubPath == "" && // With a subPath, the file would never change.
				(secret.Items == nil || slices.Contains(secret.Items, corev1.KeyToPath{Key: key, Path: key})) {
				files[flag] = secret.SecretName + "/" + key
			}
		}
	}
	return files
}

func TestCertificatesAndTheLoginReachOnlyTheirRoles(t *testing.T) {
	const values = "router: {tlsSecret: outer, login: {enabled: true, username: ann, password: 'a long: password'}}\napiserver: {tlsSecret: inner}\n"
	const role, admin = "fission-credentials/role-token", "fission-credentials/admin-token"
	split, single := render(t, values), render(t, values+"layout: single")
	testkit.Same(t, "the timer", secretFiles(split.pod(t, "timer").Spec), map[string]string{"--token": role})
	testkit.Same(t, "the apiserver", secretFiles(split.pod(t, "apiserver").Spec), map[string]string{
		"--token": role, "--admin-token": admin, "--apiserver-cert": "inner/tls.crt", "--apiserver-key": "inner/tls.key",
	})
	testkit.Same(t, "the router", secretFiles(split.pod(t, "router").Spec), map[string]string{
		"--token": role, "--router-login": "fission-credentials/router-login", "--router-cert": "outer/tls.crt", "--router-key": "outer/tls.key",
	})
	testkit.Same(t, "the files of the single pod", len(secretFiles(single.pod(t, "fission-bundle").Spec)), 7)
	testkit.Same(t, "the account", string(decode[corev1.Secret](t, split["Secret"]["fission/fission-credentials"]).Data["router-login"]), "ann:a long: password")

	for _, role := range []string{"router", "apiserver"} {
		testkit.Same(t, role+"'s port", decode[corev1.Service](t, split["Service"]["fission/"+role]).Spec.Ports[0].Port, 443)
		container := split.pod(t, role).Spec.Containers[0]
		for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe} {
			testkit.Same(t, "the port of a probe, which has no TLS and no login", probe.HTTPGet.Port.String(), "internal")
		}
	}
}

func TestTheLoginsPasswordIsGeneratedUnlessItIsGiven(t *testing.T) {
	secret := decode[corev1.Secret](t, render(t, "router: {login: {enabled: true}}")["Secret"]["fission/fission-credentials"])
	name, password, _ := strings.Cut(string(secret.Data["router-login"]), ":")
	testkit.Same(t, "the account", fmt.Sprint(name, " ", len(password)), "admin 32")
}
