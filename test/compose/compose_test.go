//go:build cluster

// Package compose tests compose.yaml and "make images" as docs/images.md tells a user to run them,
// on the Docker engine that DOCKER_HOST names.
package compose

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

const deploy = `
fission env create --name python --image python
fission fn create --name flask --env python --code test/compose/testdata/greet.py
fission route create --name flask --function flask --url /flask
fission env create --name node --image node
fission fn create --name node --env node --code examples/node/hello.js
fission route create --name node --function node --url /node
`

func TestFunctionsSurviveDownAndUp(t *testing.T) {
	isolate(t)
	up, pointCLI := documented(t, "docker compose up "), documented(t, "export FISSION_URL=")

	shell(t, up)
	shell(t, pointCLI+deploy)
	callFunctions(t)
	token := shell(t, pointCLI+`echo "$FISSION_TOKEN"`)
	testkit.Same(t, "the addresses of the published ports",
		shell(t, `docker inspect --format '{{range .NetworkSettings.Ports}}{{range .}}{{.HostIp}} {{end}}{{end}}' $(docker compose ps --quiet)`),
		"127.0.0.1 127.0.0.1")

	shell(t, "docker compose stop")
	testkit.Same(t, "the exit status", shell(t, "docker inspect --format '{{.State.ExitCode}}' $(docker compose ps --all --quiet)"), "0")
	shell(t, "docker compose down")

	shell(t, up)
	callFunctions(t)
	testkit.Same(t, "the token", shell(t, pointCLI+`echo "$FISSION_TOKEN"`), token)
	testkit.Same(t, "fn test", shell(t, pointCLI+"fission fn test --name node"), "Hello, world!")
}

// isolate puts the CLI on PATH, and keeps the test's containers, volume and ports apart from any
// that the developer is using.
func isolate(t *testing.T) {
	t.Chdir("../..")
	bin := t.TempDir()
	testkit.Must(t, harness.Build(bin, false))
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("COMPOSE_FILE", "compose.yaml")
	t.Setenv("COMPOSE_PROJECT_NAME", "fission-test-"+strings.ToLower(rand.Text()))
	t.Setenv("FISSION_APISERVER_PORT", "0")
	t.Setenv("FISSION_ROUTER_PORT", "0")
	t.Cleanup(func() {
		defer shell(t, "docker compose down --volumes --rmi local")
		if t.Failed() {
			t.Log(shell(t, "docker compose logs"))
		}
	})
}

// documented returns the line of docs/images.md that starts with prefix.
func documented(t *testing.T, prefix string) string {
	t.Helper()
	page, err := os.ReadFile("docs/images.md")
	testkit.Must(t, err)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, prefix) {
			return line
		}
	}
	t.Fatalf("docs/images.md has no line that starts with %q", prefix)
	return ""
}

func shell(t *testing.T, script string) string {
	t.Helper()
	output, err := harness.Run("sh", "-ec", script)
	testkit.Must(t, err)
	return strings.TrimSpace(output)
}

func callFunctions(t *testing.T) {
	t.Helper()
	router := "http://" + shell(t, "docker compose port fission 8888")
	for path, want := range map[string]string{"/flask": "200 Flask greets Ada", "/node": "200 Hello, Ada!\n"} {
		reply, err := http.Get(router + path + "?name=Ada")
		testkit.Must(t, err)
		body, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		testkit.Must(t, err)
		testkit.Same(t, path, fmt.Sprintf("%d %s", reply.StatusCode, body), want)
	}
}
