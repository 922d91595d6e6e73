package configure

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// resolve configures a function whose spec is in YAML. The secret db has a password, and more.
func resolve(t *testing.T, key, password, spec string) Configuration {
	t.Helper()
	c := NewCatalogue(key)
	c.Put(Source{true, "team", "db"}, &corev1.Secret{Data: map[string][]byte{"password": []byte(password), "host": []byte("secret")}})
	c.Put(Source{false, "team", "db"}, &corev1.ConfigMap{
		Data: map[string]string{"host": "plain", "SECRETS_DIR": "/"}, BinaryData: map[string][]byte{"logo": {0xff}},
	})
	fn := &types.Function{}
	fn.Namespace = "team"
	testkit.Must(t, yaml.UnmarshalStrict([]byte(spec), &fn.Spec))
	return c.Function(fn, nil)
}

func TestLaterVariablesWinAndPodsGetOnlyReferences(t *testing.T) {
	got := resolve(t, "key", "hunter2", `
envFrom: [{configMapRef: {name: db}}, {secretRef: {name: db}}, {prefix: FISSION_, secretRef: {name: db}}]
env: [{name: SECRETS_DIR, value: own}, {name: host, valueFrom: {secretKeyRef: {name: db, key: absent, optional: true}}}]`)
	testkit.Same(t, "variables", got.Variables, map[string]string{"host": "secret", "password": "hunter2", "SECRETS_DIR": "own"})
	testkit.Same(t, "sensitive", got.Sensitive, []string{"secret", "hunter2"})
	testkit.Same(t, "skipped", len(got.Skipped), 3)
	testkit.Same(t, "references", got.References, []corev1.EnvVar{
		{Name: "SECRETS_DIR", Value: "own"},
		{Name: "host", ValueFrom: Use{Source: Source{true, "team", "db"}, Key: "host"}.selector()},
		{Name: "password", ValueFrom: Use{Source: Source{true, "team", "db"}, Key: "password"}.selector()},
	})
}

func TestAValueThatNoProcessCanHaveIsNamed(t *testing.T) {
	const whole = "envFrom: [{secretRef: {name: db}}]"
	longest := strings.Repeat("x", maxVariable-len("password=\x00"))
	for password, want := range map[string]string{"hunter2\x00": "NUL", "hunter2\xff": "not UTF-8", longest + "x": "too long"} {
		problem := fmt.Sprint(resolve(t, "key", password, whole).Problem)
		if !strings.Contains(problem, `variable password cannot be set: key "password" of secret "db"`) || !strings.Contains(problem, want) ||
			strings.Contains(problem, password[:7]) {
			t.Errorf("want %q, and no value; got %.300s", want, problem)
		}
		testkit.Same(t, "as a file", resolve(t, "key", password, "secrets: [{name: db}]").Secrets["team/db/password"], []byte(password))
	}
	testkit.Same(t, "the longest", resolve(t, "key", longest, whole).Problem, nil)
	many := "envFrom: [" + strings.ReplaceAll("{prefix: a, S}, {prefix: b, S}, {prefix: c, S}, {prefix: d, S}, {S}", "S", "secretRef: {name: db}") + "]"
	if problem := fmt.Sprint(resolve(t, "key", longest[9:], many).Problem); !strings.Contains(problem, "together") {
		t.Errorf("five long variables: got %.300s", problem)
	}
}

func TestTheDigestFollowsWhatIsUsedAndNeedsTheKey(t *testing.T) {
	const host = "env: [{name: H, valueFrom: {secretKeyRef: {name: db, key: host}}}]"
	testkit.Same(t, "after a change to another key", resolve(t, "key", "1", host).Digest, resolve(t, "key", "2", host).Digest)
	testkit.Same(t, "with nothing to deliver", resolve(t, "key", "1", "envFrom: [{secretRef: {name: absent, optional: true}}]").Digest, "")
	seen := map[string]bool{}
	for _, c := range [][3]string{
		{"key", "1", "secrets: [{name: db}]"}, {"key", "2", "secrets: [{name: db}]"}, {"other", "1", "secrets: [{name: db}]"},
		{"key", "1", "secrets: [{name: db, mountPath: x}]"}, {"key", "1", "configmaps: [{name: db}]"}, {"key", "1", host},
	} {
		digest := resolve(t, c[0], c[1], c[2]).Digest
		if seen[digest] {
			t.Errorf("%q has the digest of another configuration", c)
		}
		seen[digest] = true
	}
}
