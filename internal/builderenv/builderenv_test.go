package builderenv_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/testkit"
)

// The live form is in the contract of package runner.
func TestFissionsProtocol(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "src"), []byte(`echo working; cp "$SRC_PKG" "$DEPLOY_PKG"; exit $1`), 0o644))
	call := func(from, method, target, body string) (status int, reply builderenv.Reply) {
		request, recorded := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
		request.RemoteAddr = from
		builderenv.Handler(dir, os.Environ()).ServeHTTP(recorded, request)
		_ = json.Unmarshal(recorded.Body.Bytes(), &reply) // Not every reply has one.
		return recorded.Code, reply
	}
	const beside = "127.0.0.1:1"

	status, reply := call(beside, "POST", "/", `{"srcPkgFilename": "src", "command": "sh src 0"}`)
	testkit.Same(t, "a success", []any{status, reply.Logs}, []any{http.StatusOK, "working\n"})
	_, err := os.Stat(filepath.Join(dir, reply.Artifact))
	testkit.Must(t, err)
	call(beside, "DELETE", "/clean?name="+reply.Artifact, "")
	if _, err := os.Stat(filepath.Join(dir, reply.Artifact)); err == nil {
		t.Error("the artifact was not cleaned away")
	}

	for _, c := range []struct {
		from, method, target, body string
		want                       int
	}{
		{beside, "POST", "/", `{"srcPkgFilename": "src", "command": "sh src 1"}`, 500},
		{beside, "POST", "/", `{"srcPkgFilename": "src", "command": "sh src; true"}`, 400},
		{beside, "POST", "/", `{"srcPkgFilename": "..", "command": "true"}`, 400},
		{beside, "POST", "/", `{"srcPkgFilename": "absent", "command": "true"}`, 400},
		{beside, "DELETE", "/clean?name=.", "", 400},
		{"192.0.2.1:1", "POST", "/", `{"srcPkgFilename": "src", "command": "true"}`, 403},
		{"192.0.2.1:1", "DELETE", "/clean?name=src", "", 403},
		{"192.0.2.1:1", "GET", "/healthz", "", 200},
	} {
		status, _ := call(c.from, c.method, c.target, c.body)
		testkit.Same(t, c.from+" "+c.target+" "+c.body, status, c.want)
	}
}
