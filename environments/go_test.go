package environments_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func golang(t *testing.T, in *instance, listener *net.UnixListener, env []string) {
	self, err := os.Executable()
	testkit.Must(t, err)
	in.spawn(t, listener, env, self, "--go-runtime")
}

// buildGo uses the developer's own cache, since filling an empty one takes half a minute.
func buildGo(t *testing.T, argument string, source files) outcome {
	t.Helper()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	testkit.Must(t, err)
	return build(t, "go "+argument, source, "FISSION_BUILD_CACHE=", "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off")
}

const rightGo = "import \"net/http\"\nfunc Only(w http.ResponseWriter, r *http.Request) { w.Write([]byte(text)) }\n"

// TestGo has one build go first, so that the others find the standard library compiled.
func TestGo(t *testing.T) {
	t.Parallel()
	built := buildGo(t, "", files{"code": fixture(t, "contract.go")}).mustSucceed(t)
	expectContains(t, built.log, "func main is left out")
	for name, check := range map[string]func(*testing.T, outcome){
		"contract": goKeepsTheContract, "entry points": goEntryPoints, "variables": goVariables, "process": goProcess,
		"deployments": goDeployments, "modules": goModules, "build failures": goBuildFailures,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, built)
		})
	}
}

func goKeepsTheContract(t *testing.T, built outcome) {
	in := built.deploy(t, golang)
	for _, step := range contract {
		// Left to itself, net/http closes the connection on a large body that is not read.
		if step.name != answersEarlyStep {
			t.Run(step.name, func(t *testing.T) { step.check(t, in) })
		}
	}
	w := in.dial(t, head("GET /?do=hijack"))
	expectNext(t, w, "yours\n")
	w.write(t, "echo")
	expectNext(t, w, "echo")
}

func goEntryPoints(t *testing.T, built outcome) {
	for entryPoint, want := range map[string]string{
		"Handler": "GET /", "WithContext": "true", "Interface": "interface", "Func": "func", "Pointer": "pointer", "Struct": "struct",
	} {
		built.expectReply(t, golang, entryPoint, want)
	}
	for entryPoint, want := range map[string]string{"handler": "nothing of that name", "Unset": "Unset is nil", "Number": "its type is int"} {
		got := built.deploy(t, golang).load(t, entryPoint)
		if got.status != http.StatusInternalServerError {
			t.Errorf("%s gave %d", entryPoint, got.status)
		}
		expectContains(t, got.body, want, "handlers are Func, Handler, Interface, Pointer, Struct, Variables, WithContext\n")
	}
}

func goVariables(t *testing.T, built outcome) {
	in := built.deploy(t, golang, "GREETING=the environment's", "KEPT=kept")
	in.loadWith(t, map[string]any{"functionName": "Variables", "variables": map[string]string{"GREETING": "é", "TZ": "Asia/Tokyo"}})
	in.expect(t, get("/"), ok("é|é|9|kept"))

	in = built.deploy(t, golang)
	in.loadWith(t, map[string]any{"envVersion": 1, "functionName": "Func"})
	in.expect(t, get("/"), ok("GET /"))
}

func goProcess(t *testing.T, built outcome) {
	in := built.deploy(t, golang)
	in.mustLoad(t, "")
	gate := filepath.Join(in.dir, "gate")
	w := in.dial(t, head("GET /?do=wait&gate="+gate))
	in.awaitOutput(t, "waiting at")
	testkit.Must(t, in.process.Signal(syscall.SIGTERM))
	testkit.Eventually(t, func() error {
		if _, err := in.try(get("/")); err == nil {
			return io.ErrNoProgress
		}
		return nil
	})
	testkit.Must(t, os.WriteFile(gate, nil, 0o644))
	expectContains(t, w.rest(t), "released")

	in = built.deploy(t, golang, "PANIC=1")
	if got, err := in.try(call{line: "POST /specialize"}); err == nil {
		t.Errorf("a function that cannot start answered %d", got.status)
	}
	in.awaitOutput(t, "panic: no start")
}

func goDeployments(t *testing.T, built outcome) {
	executable, err := os.ReadFile(built.output)
	testkit.Must(t, err)
	in := start(t, golang, files{"code/README": "package main", "code/server": string(executable)}, "TMPDIR="+t.TempDir())
	in.mustLoad(t, "Func")
	in.expect(t, get("/"), ok("func"))

	for want, data := range map[string]files{
		"is Go source":      {"code": "package main\n" + rightGo},
		"has to be built":   {"code/go.mod": "", "code/a/a.go": ""},
		"a plugin from":     {"code/plugin": "\x7fELF\x02\x01\x01\x00"},
		"only a, b":         {"code/a": "", "code/b": ""},
		"was not built for": {"code": "\x00" + string(executable[:32<<10])},
	} {
		in := start(t, golang, data, "TMPDIR="+t.TempDir())
		expectContains(t, in.load(t, "").body, want, "--builder go")
		in.expect(t, get("/healthz"), ok(""))
	}
}

func goModules(t *testing.T, _ outcome) {
	buildGo(t, "", files{
		"code/go.mod":                      "module example.com/old\ngo 1.12\nrequire example.com/dep v1.0.0\n",
		"code/vendor/modules.txt":          "# example.com/dep v1.0.0\nexample.com/dep\n",
		"code/vendor/example.com/dep/a.go": "package dep\nconst Text = \"right\"\n",
		"code/sub/a.go":                    "package sub\nimport \"example.com/dep\"\nconst Text = dep.Text\n",
		"code/a.go":                        "package main\nimport \"example.com/old/sub\"\nconst text = sub.Text\n",
		"code/b.go":                        "package main\n" + rightGo,
		"code/b_test.go":                   "package main\nvar Tested = 1\n",
		"code/b_plan9.go":                  "package main\nvar Elsewhere = 1\n",
	}).expectReply(t, golang, "", "right")

	buildGo(t, "./cmd/api", files{"code/cmd/api/a.go": "package api\n" + rightGo + "const text = \"right\"\n"}).expectReply(t, golang, "", "right")
}

func goBuildFailures(t *testing.T, _ outcome) {
	for want, source := range map[string]files{
		"a.go:3:":                      {"code/a.go": "package main\n\nfunc ("},
		"./a.go:3:":                    {"code/a.go": "package main\n" + rightGo},
		"function.go:1:":               {"code": "print('hello')"},
		"exports no handler":           {"code": "package main\nfunc main() {}\nfunc handler(w, r int) {}"},
		"--buildcmd 'build ./cmd/api'": {"code/a/a.go": "package a"},
		"example.com/absent":           {"code": "package main\nimport _ \"example.com/absent\"\nvar A = 1"},
		"found packages":               {"code/a.go": "package a", "code/b.go": "package b"},
		"go.mod:1":                     {"code/go.mod": "nonsense", "code/a.go": "package main"},
	} {
		buildGo(t, "", source).expectFailure(t, want)
	}
}
