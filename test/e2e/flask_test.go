package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/runner/process"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// barePython returns an interpreter with no Flask, and with or without pip.
func barePython(t *testing.T, withPip bool) string {
	dir := filepath.Join(t.TempDir(), "venv")
	_, err := harness.Run(testkit.Need(t, "python3"), "testdata/flask/venv_with.py", dir, map[bool]string{true: "pip"}[withPip])
	testkit.Must(t, err)
	return filepath.Join(dir, "bin", "python3")
}

// flaskWheels makes wheels of the Flask that python3 has.
func flaskWheels(t *testing.T) string {
	if exec.Command(testkit.Need(t, "python3"), "-c", "import flask, pip").Run() != nil {
		testkit.Missing(t, "Flask and pip for python3")
	}
	dir := t.TempDir()
	_, err := harness.Run("python3", "testdata/flask/wheels.py", dir, process.FlaskVersion)
	testkit.Must(t, err)
	return dir
}

func startWithPython(t *testing.T, dataDir, python string) *platform {
	p := startBundle(t, dataDir, "--python", python)
	p.fission("env", "create", "--name", "python", "--image", "python", "--poolsize", "1")
	for _, name := range []string{"plain", "early", "late"} {
		p.fission("fn", "create", "--name", name, "--env", "python", "--code", "testdata/flask/"+name+".py", "--url", "/"+name)
	}
	return p
}

func (p *platform) awaitEnvironment(with, without string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if env := p.fission("env", "get", "--name", "python", "-o", "json"); !strings.Contains(env, with) || strings.Contains(env, without) {
			return fmt.Errorf("want %q and no %q in %s", with, without, env)
		}
		return nil
	})
}

func TestFlaskIsInstalledOnceInTheBackground(t *testing.T) {
	wheels, opened := http.FileServer(http.Dir(flaskWheels(t))), make(chan struct{})
	var calls atomic.Int32
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		<-opened
		wheels.ServeHTTP(w, r)
	}))
	defer index.Close()
	open := sync.OnceFunc(func() { close(opened) })
	defer open()
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index.URL)
	python := barePython(t, true)
	p := startWithPython(t, newDataDir(t), python)

	p.awaitEnvironment("is being installed", "InstallFailed")
	testkit.Same(t, "a plain function, meanwhile", get(p.Router+"/plain").body, "plain")
	testkit.Same(t, "one that imports Flask when called", get(p.Router+"/late").status, http.StatusInternalServerError)
	waiting := send(1, p.Router+"/early?name=first")
	p.awaitInstances("early", 1)
	open()
	testkit.Same(t, "the request that waited", (<-waiting).body, "first")
	p.awaitEnvironment("Ready", "FlaskAvailable")
	testkit.Eventually(t, func() error {
		if r := get(p.Router + "/late?name=second"); r.body != "second" {
			return fmt.Errorf("the instance that started without Flask has not been replaced: %+v", r)
		}
		return nil
	})

	testkit.Must(t, p.Stop())
	before := calls.Load()
	p = startBundle(t, p.dataDir, "--python", python)
	testkit.Same(t, "after a restart", get(p.Router+"/early?name=third").body, "third")
	testkit.Same(t, "calls to the index", calls.Load(), before)
}

func TestFlaskComesFromALocalDirectoryThatPipsFileNames(t *testing.T) {
	wheels, python, config := flaskWheels(t), barePython(t, true), t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(config, "pip"), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(config, "pip", "pip.conf"), []byte("[global]\nno-index = true\nfind-links = "+wheels), 0o600))
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("PIP_FIND_LINKS", "")
	p := startWithPython(t, newDataDir(t), python)
	testkit.Same(t, "the reply", get(p.Router+"/early?name=local").body, "local")
}

func TestWithoutFlaskThePlatformGivesTheRemedy(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	t.Setenv("PIP_INDEX_URL", closed.URL)
	t.Setenv("PIP_EXTRA_INDEX_URL", closed.URL)
	t.Setenv("PIP_FIND_LINKS", t.TempDir())
	for cause, withPip := range map[string]bool{"the interpreter has no pip": false, "pip cannot reach the package index": true} {
		p := startWithPython(t, newDataDir(t), barePython(t, withPip))
		if r := get(p.Router + "/early"); !strings.Contains(r.body, cause) || !strings.Contains(r.body, "PIP_FIND_LINKS") {
			t.Errorf("the caller is not told that %s: %+v", cause, r)
		}
		p.awaitEnvironment(cause, "Installing")
		testkit.Same(t, "a plain function", get(p.Router+"/plain").body, "plain")
	}
}
