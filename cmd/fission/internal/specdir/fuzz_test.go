package specdir

import (
	"strings"
	"testing"

	"example.com/fission-bundle/cmd/fission/internal/textfile"
	"example.com/fission-bundle/internal/testkit"
)

func read(text string) *Dir {
	dir := newDir(Options{Namespace: "default"})
	for _, document := range split(text) {
		dir.readDocument("a.yaml", document)
	}
	return dir
}

// FuzzSpecFiles holds any file to this: its faults are on lines that it has, and if it has none, what
// it declares can be written out and read back.
func FuzzSpecFiles(f *testing.F) {
	for _, seed := range []string{
		sample,
		"kind: DeploymentConfig\nuid: '1'\n---\n{kind: ArchiveUploadSpec, name: a, include: ['*'], exclude: b}",
		"kind: Secret\nmetadata: &m {name: db, labels: {<<: [{a: b}]}}\ndata: {a: YQ==}\nstringData:\n  b: >-\n    c\n",
		"kind: Function\nmetadata: {name: f}\nspec:\n  environment: &e {name: node}\n  package: {packageref: *e}\n  functionTimeout: 0x10\n" +
			"  resources: {limits: {memory: 1e9}}\n  podspec: {containers: [{name: a, ports: {containerPort: 1.0}}]}\n",
		"kind: HTTPTrigger\nmetadata: {name: r}\nspec: {relativeurl: '/{a:.+}', methods: GET, functionref: {type: name, name: f}}\n...\n",
		"kind: TimeTrigger\nmetadata: {name: t, creationTimestamp: 2030-01-01T00:00:00Z}\nspec: {cron: '@daily', functionref: {type: name, name: f}}",
		"%YAML 1.1\n---\nkind: Package\nmetadata: {name: p}\nspec: {environment: {name: node}, deployment: {type: literal, literal: !!binary YQ==}}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text, err := textfile.Decode(content)
		if err != nil {
			return
		}
		dir := read(text)
		for _, problem := range dir.Problems {
			if problem.Line < 1 || problem.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("there is no such line: %v", problem)
			}
		}
		if dir.Problems.Err() != nil {
			return
		}
		for _, resource := range dir.Resources {
			written := Render(FieldsOf(resource.Object))
			again := read(written)
			if again.Problems.Err() != nil || len(again.Resources) != 1 {
				t.Fatalf("%v from:\n%s", again.Problems, written)
			}
			testkit.Same(t, "written again", Render(FieldsOf(again.Resources[0].Object)), written)
		}
		dir.CheckReferences(func(Key) bool { return false })
		dir.CheckRoutes()
	})
}
