package specdir

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

const sample = `# The shop
apiVersion: fission.io/v1
kind: Environment
metadata:
  name: node
  labels:
    release: 1.10
spec:
  version: 3
  keeparchive: true
  runtime:
    image: node
  resources:
    limits:
      cpu: 0.5
---
kind: ConfigMap
metadata:
  name: shop
data:
  Motto: |
    Café
    ouvert
`

// project makes the working directory one with these files, and loads its specs.
func project(t *testing.T, files map[string]string) *Dir {
	t.Helper()
	t.Chdir(t.TempDir())
	files["specs/"+ConfigFile] = "{kind: DeploymentConfig, name: shop, uid: 1}"
	for name, text := range files {
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		testkit.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	dir, err := Load(Options{Namespace: "default"})
	testkit.Must(t, err)
	return dir
}

func withFile(t *testing.T, text string) *Dir {
	t.Helper()
	return project(t, map[string]string{"specs/a.yaml": text})
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var content []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		content = order.AppendUint16(content, unit)
	}
	return string(content)
}

func TestAFileReadsTheSameHoweverItWasSavedOrTyped(t *testing.T) {
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	typed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	for how, text := range map[string]string{
		"plainly":                sample,
		"by Notepad":             "\ufeff" + windows,
		"by PowerShell":          inUTF16("\ufeff"+windows, binary.LittleEndian),
		"big-endian, and no BOM": inUTF16(sample, binary.BigEndian),
		"with CR":                typed("\n", "\r"),
		"joined from two":        typed("---\n", "\ufeff---\n\ufeff"),
		"with stray spaces":      typed("node\n", "node  \n", "---", "\n  \n--- ", "version:", "version  :  "),
		"with stray markers":     "%YAML 1.1\n---\n" + sample + "...\n---\n---\n# no more\n",
		"in another case":        typed("kind: Environment", "KIND: environment", "keeparchive: true", "keepArchive: YES", "spec:", "Spec:"),
		"with quoted numbers":    typed(": 3", `: " 3"`, "true", `"true"`, "0.5", "'0.5'", "1.10", `"1.10"`),
		"as kubectl prints it":   typed("  name: node", "  name: node\n  uid: a\n  resourceVersion: '7'\n  creationTimestamp: 2024-01-02T03:04:05Z", "---", "status: {odd: [1]}\n---"),
		"with empty fields":      typed("  version: 3", "  version: 3\n  poolsize: ''\n  builder: {podspec: {containers: null}}\n  retired: null"),
		"with a merge":           typed("  version: 3", "  <<: {version: 3, keeparchive: false}"),
	} {
		dir := withFile(t, text)
		if len(dir.Problems) > 0 || len(dir.Resources) != 2 {
			t.Errorf("saved %s: %d resources, and %v", how, len(dir.Resources), dir.Problems)
			continue
		}
		env, shop := dir.Resources[0].Object.(*types.Environment), dir.Resources[1].Object.(*corev1.ConfigMap)
		testkit.Same(t, "saved "+how,
			[]any{env.ObjectMeta, env.Spec.Version, env.Spec.KeepArchive, env.Spec.Runtime.Image, env.Spec.Resources.Limits.Cpu().String(), env.Spec.Builder, shop.Data},
			[]any{metav1.ObjectMeta{Name: "node", Namespace: "default", Labels: map[string]string{"release": "1.10"}},
				3, true, "node", "500m", types.Builder{}, map[string]string{"Motto": "Café\nouvert\n"}})
	}
}

func TestEachFaultHasItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"  version: 3", "\tversion: 3", "error 9: the line is indented with a tab"},
		{"kind: Environment", "kind:\u00a0Environment", "error 3: the line has a no-break"},
		{"apiVersion: ", "apiVersion:\u00a0", "error 2: the line has a no-break"},
		{"  keeparchive", "\u00a0\u00a0keeparchive", "error 10: the line has a no-break"},
		{"# The shop", "```yaml", "error 1: the line is the fence"},
		{"# The shop", "# Caf\xe9", "error 1: the line is not UTF-8"},
		{"  keeparchive", "=======\n  keeparchive", "error 10: the file has the marks of a merge conflict"},
		{"  keeparchive", " keeparchive", "error 10: this is not valid YAML"},
		{"  name: shop", "  name: [shop", "error 19: this is not valid YAML"},
		{"kind: Environment", "kind: Envirnment", `error 3: there is no kind "Envirnment"; did you mean Environment\?`},
		{"kind: Environment", "kind: Ｅｎｖｉｒｏｎｍｅｎｔ", "error 3: .* not ASCII"},
		{"kind: Environment", "kind: Workflow", `warning 3: kind "Workflow" .* skipped`},
		{"kind: Environment", "kind: FunctionVersion", `warning 3: a FunctionVersion is skipped`},
		{"kind: Environment", "kinf: Environment", "error 2: the document has no kind"},
		{"fission.io/v1", "fission.io/v2", "error 2: apiVersion is"},
		{"---\n", "", `error 16: "kind" is also on line 3; put a line ---`},
		{"version: 3", "version: three", `error 9: spec.version must be a whole number, not "three"`},
		{"version: 3", "version: 1.000", `error 9: spec.version must be a whole number`},
		{"version: 3", "version: 4", `error 9: environment "node": spec.version: .* from 1 to 3`},
		{"version: 3", "version: 3\n  Version: 2", `error 10: spec has "Version" twice, here and on line 9`},
		{"0.5", "0,5", `error 15: spec.resources.limits\[cpu\] must be a quantity`},
		{"name: node", `name: "node "`, `error 5: .*Invalid value: "node "`},
		{"image: node", `image: "node "`, `warning 12: spec.runtime.image begins or ends with a space`},
		{"image: node", "image: node\u00a0", `warning 12: spec.runtime.image begins or ends with a space`},
		{"keeparchive", "keeparchiv", `warning 10: unknown field spec.keeparchiv is ignored; did you mean keeparchive\?`},
		{"  keeparchive", "keeparchive: true\nx:\n  keeparchive", `(?s)^.*warning 10: .* indent it under spec\?`},
		{sample, "\n", "warning 0: the file is empty"},
	} {
		var told []string
		for _, p := range withFile(t, strings.Replace(sample, c.old, c.new, 1)).Problems {
			told = append(told, fmt.Sprintf("%s %d: %s", map[bool]string{true: "warning", false: "error"}[p.Warning], p.Line, p.Text))
		}
		if !slices.ContainsFunc(told, regexp.MustCompile("^"+c.want).MatchString) {
			t.Errorf("with %q: %q", c.new, told)
		}
	}
}

func TestNoFaultQuotesASecretsValue(t *testing.T) {
	for _, values := range []string{
		"data: {a: hunter2!}", "data: hunter2", "stringData:\n  a:hunter2", "stringData: {a:hunter2}", "stringData: {a: [hunter2]}",
		"stringData:\n  a: *hunter2", "stringData:\n  a: !hunter2", "stringData:\n  a: &hunter2", "stringData:\n  a: \"hunter2", "a: hunter2",
		"stringData:\n  a: #hunter2", "stringData: {a: b,hunter2}", "stringData: {a: b,hunter2!}",
	} {
		problems := withFile(t, "kind: Secret\nmetadata: {name: db}\n"+values).Problems
		if told := fmt.Sprint(problems); len(problems) == 0 || strings.Contains(told, "hunter2") {
			t.Errorf("%q: %s", values, told)
		}
	}
}

func TestLoadingIsBounded(t *testing.T) {
	bomb := "kind: Function\na0: &a0 [x, x]\n"
	for i := range 28 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		bomb:                                   "aliases expand the document too far",
		strings.Repeat(bomb+"---\n", 1000):     "aliases expand the document too far",
		"kind: Function\nspec: &a {<<: *a}":    "an alias refers to itself",
		"spec: " + strings.Repeat("[", 100000): "nested more than 64 deep",
		strings.Repeat("- ", 100) + "x":        "nested more than 64 deep",
	} {
		if err := withFile(t, text).Problems.Err(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: %.200v", text, err)
		}
	}
}

func TestAnyValueIsReadBackAsItWasWritten(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", " ", "\t", "\r", "---", "...", "#", ": ", "a", "null", "~", "no", "1e3", "<<", "=", "\u00a0", "\u2028", "\ufeff", "\u0085", "\x1a", "\ufffe", "2024-01-02",
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "text"), "")
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Data: map[string][]byte{"a": []byte(text), "no": {0xff}, "z": []byte(text)}}
		written := Render(FieldsOf(Plain(kinds.Of[*corev1.Secret](), secret)), FieldsOf(Deployment{UID: "1"}))
		dir := newDir(Options{Namespace: "default"})
		for _, document := range split(written) {
			dir.readDocument("a.yaml", document)
		}
		if len(dir.Problems) > 0 || fmt.Sprint(kinds.Values(dir.Resources[0].Object)) != fmt.Sprint(secret.Data) {
			t.Fatalf("%v from:\n%s", dir.Problems, written)
		}
	})
}

func TestNamespacesFollowTheObjectUnlessForced(t *testing.T) {
	dir := withFile(t, "{kind: Package, metadata: {name: a, namespace: shop}, spec: {environment: {name: node}}}")
	for force, want := range map[bool]string{false: "shop", true: "test"} {
		dir, err := Load(Options{Path: dir.Path, Namespace: "test", ForceNamespace: force})
		testkit.Must(t, err)
		pkg := dir.Resources[0].Object.(*types.Package)
		testkit.Same(t, "namespaces", []string{pkg.Namespace, pkg.Spec.Environment.Namespace}, []string{want, want})
	}
}

func TestAnUploadLeavesOutWhatItExcludes(t *testing.T) {
	dir := project(t, map[string]string{
		"specs/a.yaml": "{kind: ArchiveUploadSpec, name: all, include: ['*'], exclude: ['*.log', '!keep.log', ./top.py, cache/, 'src/**/test']}\n---\n" +
			"{kind: ArchiveUploadSpec, name: one, rootdir: src, include: 'to?.py'}",
		"top.py": "", "src/top.py": "", "src/cache": "", "cache/a": "", ".git/HEAD": "",
	})
	files := dir.Match(dir.Uploads[0])
	for path, want := range map[string]bool{
		"a.log": true, "src/deep/a.log": true, "src/keep.log": false, "top.py": true, "src/top.py": false, "cache/a": true, "src/cache": false,
		"src/a/b/test/c.py": true, "test": false, ".git": true, "specs": true,
	} {
		testkit.Same(t, path+" is excluded", files.Excluded(path), want)
	}
	one := dir.Match(dir.Uploads[1])
	testkit.Same(t, "matches", []any{files.Lone, one.Lone, one.Paths, len(dir.Problems)}, []any{false, true, []string{"src/top.py"}, 0})
}
