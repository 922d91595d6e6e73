// Package compat keeps the baseline of what must work for ever. It checks the Go API, variables and
// routes; flags, commands and the REST API are checked in the packages that declare them.
package compat

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

const module = "example.com/fission-bundle"

// list returns the lines that go list prints for a template.
func list(t *testing.T, template string, args ...string) []string {
	t.Helper()
	output, err := harness.Run("env", append([]string{"CGO_ENABLED=0", "go", "list", "-C", surface.Root(t), "-f", template}, args...)...)
	testkit.Must(t, err)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
}

func productPackages(t *testing.T, condition string) []string {
	return slices.DeleteFunc(list(t, "{{if "+condition+"}}{{.ImportPath}}{{end}}", "./..."), func(path string) bool {
		return strings.HasPrefix(path, module+"/test/") || strings.HasPrefix(path, module+"/examples/")
	})
}

func TestBaselineOfGoAPI(t *testing.T) {
	public := slices.DeleteFunc(productPackages(t, `and .GoFiles (ne .Name "main")`), func(path string) bool {
		return strings.Contains(path+"/", "/internal/")
	})
	compiled := map[string]string{}
	for _, line := range list(t, "{{.ImportPath}} {{.Export}}", append([]string{"-export"}, public...)...) {
		path, file, _ := strings.Cut(line, " ")
		compiled[path] = file
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var packages []*types.Package
	for _, path := range public {
		pkg, err := imports.Import(path)
		testkit.Must(t, err)
		packages = append(packages, pkg)
	}
	surface.Baseline(t, "go", goFacts(packages...))
}

// Many variables belong to no flag, so this finds their names in the source.
func TestBaselineOfVariables(t *testing.T) {
	variable := regexp.MustCompile(`^"((?:FISSION|FETCHER|INFLUXDB|AWS|OTEL)_[A-Z0-9_]*[A-Z0-9])(?:"$|=)`)
	var facts []string
	for _, path := range list(t, "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}", productPackages(t, ".GoFiles")...) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		testkit.Must(t, err)
		for node := range ast.Preorder(file) {
			if literal, is := node.(*ast.BasicLit); is {
				if match := variable.FindStringSubmatch(literal.Value); match != nil && !strings.HasPrefix(match[1], "FISSION_TEST_") {
					facts = append(facts, match[1])
				}
			}
		}
	}
	surface.Baseline(t, "variables", facts)
}

func TestBreaksOfGoAPIsAreNoticed(t *testing.T) {
	const source = `package p
		const Limit = 1
		type Config struct { Name string "json:\"name\""; shared }
		type shared struct { Depth int }
		type Store interface { Get(key string) error }
		type Kind string
		type Box[T any] struct{}
		type result struct{}
		func (Config) Check() {}
		func (result) Close() {}
		func Run(names ...string) *result { return nil }`
	facts := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		testkit.Must(t, err)
		pkg, err := new(types.Config).Check(module+"/p", files, []*ast.File{file}, nil)
		testkit.Must(t, err)
		return goFacts(pkg)
	}
	for _, change := range []struct {
		from, to string
		breaks   bool
	}{
		{"Limit = 1", "Limit = 2", true},
		{"Name string", "Name int", true},
		{`\"name\"`, `\"title\"`, true},
		{"Depth", "depth", true},
		{"; shared", "; shared; tags []string", true},
		{"(key string) error", "(key string) error; Put()", true},
		{"Get(key string) error", "", true},
		{"Kind string", "Kind int", true},
		{"T any", "T comparable", true},
		{"(Config) Check", "(*Config) Check", true},
		{"Close", "Stop", true},
		{"...string", "[]string", true},
		{"func Run", "func Start", true},
		{"names ...", "words ...", false},
		{"; shared", "; shared; Extra int", false},
		{"type Kind", "type New interface { Do() }; type Kind", false},
	} {
		broken, _ := surface.Compare(facts(source), facts(strings.Replace(source, change.from, change.to, 1)))
		if (len(broken) > 0) != change.breaks {
			t.Errorf("changing %q to %q gives the breaks %q", change.from, change.to, broken)
		}
	}
}
