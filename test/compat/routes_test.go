package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/surface/openapi"
	"example.com/fission-bundle/internal/testkit"
)

type route struct{ listener, method, path, callers string }

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(filepath.Join(surface.Root(t), path))
	testkit.Must(t, err)
	return content
}

// realRoutes reads the list that the tests of package bundle hold to the real listeners.
func realRoutes(t *testing.T) (routes []route) {
	for line := range strings.Lines(string(read(t, "bundle/testdata/routes.txt"))) {
		line, _, _ = strings.Cut(line, "#")
		if columns := strings.Fields(line); len(columns) > 0 {
			methods := []string{columns[1]}
			if columns[1] == "*" {
				methods = openapi.Methods()
			}
			for _, method := range methods {
				routes = append(routes, route{columns[0], method, columns[2], columns[3]})
			}
		}
	}
	return routes
}

func TestBaselineOfRoutes(t *testing.T) {
	var facts []string
	for _, r := range realRoutes(t) {
		for caller := range strings.SplitSeq(r.callers, ",") {
			facts = append(facts, r.listener+" "+r.method+" "+openapi.Placeholder().ReplaceAllString(r.path, "{}")+" admits "+caller)
		}
	}
	surface.Baseline(t, "routes", facts)
}

func TestOpenAPIHasTheRealRoutes(t *testing.T) {
	var document struct {
		Paths map[string]map[string]struct{ Security *[]any }
	}
	testkit.Must(t, json.Unmarshal(read(t, "internal/roles/apiserver/internal/apidocs/openapi.json"), &document))
	served, described := map[string]bool{}, map[string]bool{}
	for _, r := range realRoutes(t) {
		if r.listener == "apiserver" {
			served[r.method+" "+r.path] = r.callers == "public"
		}
	}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			name := strings.ToUpper(method) + " " + path
			for pattern := range served { // OpenAPI has no wildcards.
				if prefix, wild := strings.CutSuffix(pattern, "*"); wild && strings.HasPrefix(name, prefix) {
					name = pattern
				}
			}
			described[name] = operation.Security != nil
		}
	}
	testkit.Same(t, "the routes in internal/roles/apiserver/operations_test.go, and whether each is public", described, served)
}
