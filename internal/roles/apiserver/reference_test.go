package apiserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/surface/openapi"
	"example.com/fission-bundle/internal/testkit"
)

const restIntroduction = "# Routes of the apiserver\n\n" +
	"[The REST API](../api.md) explains them, and their errors. Each needs `Authorization: Bearer TOKEN` unless it says otherwise, and\n" +
	"bodies are JSON unless they do. `GET /v2/apidocs.json` gives all this as an OpenAPI 3.0 document.\n"

func described(t *testing.T) (api *openapi.API, document string) {
	api, err := openapi.New(surface.Root(t), operations())
	testkit.Must(t, err)
	document, err = api.Document()
	testkit.Must(t, err)
	return api, document
}

func TestReferenceOfREST(t *testing.T) {
	api, document := described(t)
	surface.Generated(t, "internal/roles/apiserver/internal/apidocs/openapi.json", document)
	surface.Generated(t, "docs/reference/rest.md", surface.Notice+restIntroduction+api.Page())
}

func TestBaselineOfREST(t *testing.T) {
	api, _ := described(t)
	surface.Baseline(t, "rest", api.Facts())
}

func TestTheDocumentIsValidOpenAPI(t *testing.T) {
	validate := func(document string) ([]byte, error) {
		file := filepath.Join(t.TempDir(), "openapi.json")
		testkit.Must(t, os.WriteFile(file, []byte(document), 0o600))
		cmd := exec.CommandContext(t.Context(), "go", "tool", "-modfile=tools/go.mod", "validate", file)
		cmd.Dir = surface.Root(t)
		return cmd.CombinedOutput()
	}
	_, document := described(t)
	if output, err := validate(document); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if _, err := validate(strings.Replace(document, `"in": "path"`, `"in": "query"`, 1)); err == nil {
		t.Error("the validator takes a path whose parameter is not declared")
	}
}
