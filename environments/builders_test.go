package environments_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/testkit"
)

// outcome is what a builder's script did.
type outcome struct {
	// output is DEPLOY_PKG.
	output, log string
	err         error
}

// build runs a builder's script on the source, which is at "code".
func build(t *testing.T, builder string, source files, env ...string) outcome {
	t.Helper()
	dir := t.TempDir()
	source.write(t, dir)
	self, err := os.Executable()
	testkit.Must(t, err)
	name, argument, _ := strings.Cut(builder, " ")
	script, err := filepath.Abs(filepath.Join("builders", name, "build"))
	testkit.Must(t, err)
	output := filepath.Join(dir, "output")
	cmd := exec.CommandContext(t.Context(), script, strings.Fields(argument)...)
	cmd.Dir = dir
	cmd.Env = append([]string{
		"SRC_PKG=" + filepath.Join(dir, "code"), "DEPLOY_PKG=" + output, "FISSION_BUNDLE=" + self, "PATH=" + os.Getenv("PATH"),
		"HOME=" + dir, "TMPDIR=" + dir, "FISSION_BUILD_CACHE=" + filepath.Join(dir, "cache"),
	}, env...)
	log, err := cmd.CombinedOutput()
	return outcome{output, string(log), err}
}

func (o outcome) mustSucceed(t *testing.T) outcome {
	t.Helper()
	if o.err != nil {
		t.Fatalf("the build failed (%v):\n%s", o.err, o.log)
	}
	return o
}

func (o outcome) expectFailure(t *testing.T, parts ...string) {
	t.Helper()
	if o.err == nil {
		t.Error("the build succeeded")
	}
	expectContains(t, o.log, parts...)
}

// deploy starts a runtime on the output as the platform may give it: zipped and unpacked, read-only, and behind a link.
func (o outcome) deploy(t *testing.T, launch launcher, env ...string) *instance {
	t.Helper()
	in, shared := start(t, launch, nil, env...), o.output
	if info, err := os.Stat(o.output); err == nil && info.IsDir() {
		var zipped bytes.Buffer
		shared = filepath.Join(t.TempDir(), "shared")
		testkit.Must(t, archive.PackUntrusted(&zipped, o.output, ""))
		testkit.Must(t, archive.Unpack(t.Context(), bytes.NewReader(zipped.Bytes()), int64(zipped.Len()), shared))
		testkit.Must(t, exec.Command("chmod", "-R", "a-w", shared).Run())
		t.Cleanup(func() { testkit.Must(t, exec.Command("chmod", "-R", "u+w", shared).Run()) })
	}
	testkit.Must(t, os.Symlink(shared, in.codePath()))
	return in
}

func (o outcome) expectReply(t *testing.T, launch launcher, entryPoint, want string) {
	t.Helper()
	in := o.mustSucceed(t).deploy(t, launch)
	in.mustLoad(t, entryPoint)
	in.expect(t, get("/"), ok(want))
}

// only returns a PATH that has these programs and no others.
func only(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, program := range programs {
		testkit.Must(t, os.Symlink(testkit.Need(t, program), filepath.Join(dir, program)))
	}
	return "PATH=" + dir
}

func TestBuildersCopyWhatNeedsNoBuild(t *testing.T) {
	t.Parallel()
	for builder, test := range map[string]struct {
		launch       launcher
		name, source string
	}{"node": {node, "a.js", commonJS}, "python": {plainPython, "main.py", mainPy}, "binary": {binary, "a", "echo right"}} {
		t.Run(builder, func(t *testing.T) {
			t.Parallel()
			for _, name := range []string{"code", "code/" + test.name} {
				build(t, builder, files{name: test.source}).expectReply(t, test.launch, "", "right")
			}
		})
	}
}

func wheel(t *testing.T) string {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	for name, content := range (files{
		"answer.py":                     "TEXT = 'right'\n",
		"answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
		"answer-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"answer-1.0.dist-info/RECORD":   "",
	}) {
		entry, err := w.Create(name)
		testkit.Must(t, err)
		_, err = io.WriteString(entry, content)
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	return zipped.String()
}

func TestPythonBuilder(t *testing.T) {
	t.Parallel()
	path := "PATH=" + filepath.Dir(needPython(t)) + ":" + os.Getenv("PATH")
	source := files{
		"code/requirements.txt":                   "--no-index\r\n--find-links wheels\r\nanswer==1.0\r\n",
		"code/wheels/answer-1.0-py3-none-any.whl": wheel(t),
		"code/main.py":                            "import answer\nmain = lambda: answer.TEXT",
		"code/unused.py":                          "\nprint 'old'",
	}
	built := build(t, "python", source, path).mustSucceed(t)
	expectContains(t, built.log, `unused.py", line 2`)
	// Told to be verbose, the interpreter says which bytecode it takes.
	in := built.deploy(t, plainPython, "PYTHONVERBOSE=1")
	in.mustLoad(t, "")
	in.expect(t, get("/"), ok("right"))
	in.awaitOutput(t, ".pyc matches "+filepath.Join(in.codePath(), "answer.py"))

	source["code/requirements.txt"] = "--no-index\n-e wheels/answer-1.0-py3-none-any.whl\n"
	build(t, "python", source, path).expectReply(t, plainPython, "", "right")

	source["code/requirements.txt"] = "--no-index\nabsent\n"
	build(t, "python", source, path).expectFailure(t, "No matching distribution found for absent", "requirements.txt")

	bare := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(bare, "python3"), fmt.Appendf(nil, "#!/bin/sh\nexec %q -S \"$@\"\n", needPython(t)), 0o755))
	build(t, "python", source, only(t, "cp")+":"+bare).expectFailure(t, "needs pip", "apt install python3-pip")
}

// registry serves the package "answer", in versions 1.0.0 and 1.1.0, to those who have the token.
func registry(t *testing.T, token string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version, isTarball := strings.CutSuffix(filepath.Base(r.URL.Path), ".tgz")
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case isTarball:
			zipped := gzip.NewWriter(w)
			tarball := tar.NewWriter(zipped)
			for name, content := range (files{"package.json": fmt.Sprintf(`{"name": "answer", "version": %q, "bin": "index.js"}`, version), "index.js": ""}) {
				_ = tarball.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(content)), Mode: 0o644})
				_, _ = io.WriteString(tarball, content)
			}
			_ = errors.Join(tarball.Close(), zipped.Close()) // npm tells if it is cut short.
		case r.URL.Path == "/answer":
			versions := map[string]any{}
			for _, version := range []string{"1.0.0", "1.1.0"} {
				versions[version] = map[string]any{
					"name": "answer", "version": version, "bin": "index.js", "dist": map[string]string{"tarball": "http://" + r.Host + "/" + version + ".tgz"},
				}
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"name": "answer", "versions": versions})
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestNodeBuilder(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "npm")
	const token = "hush-hush"
	url := registry(t, token)
	env := []string{"NPM_REGISTRY=" + url, "NPM_TOKEN=" + token}
	source := files{
		"code/package.json": `{"dependencies": {"answer": "^1.0.0"}}`,
		"code/index.js":     `module.exports = () => ({status: 200, body: require("answer/package.json").version})`,
	}
	with := func(more files) files {
		all := maps.Clone(source)
		maps.Copy(all, more)
		return all
	}

	t.Run("a token, which stays out of the output", func(t *testing.T) {
		t.Parallel()
		built := build(t, "node", source, env...)
		built.expectReply(t, node, "", "1.1.0")
		testkit.Must(t, filepath.WalkDir(built.output, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content)+built.log, token) {
				t.Errorf("%s or the log has the token", path)
			}
			return err
		}))
	})
	t.Run("a lock file", func(t *testing.T) {
		t.Parallel()
		lock := `{"lockfileVersion": 3, "packages": {"node_modules/answer": {"version": "1.0.0", "resolved": "` + url + `/1.0.0.tgz"}}}`
		build(t, "node", with(files{"code/package-lock.json": lock}), env...).expectReply(t, node, "", "1.0.0")
	})
	t.Run("a script that needs a development dependency", func(t *testing.T) {
		t.Parallel()
		build(t, "node", files{
			"code/package.json": `{"devDependencies": {"answer": "1.0.0"}, "scripts": {"prepare": "cp node_modules/answer/package.json made.json"}}`,
			"code/index.js":     `module.exports = () => ({status: 200, body: require("./made.json").version + require("fs").existsSync(__dirname + "/node_modules/answer")})`,
		}, env...).expectReply(t, node, "", "1.0.0false")
	})
	t.Run("failures", func(t *testing.T) {
		t.Parallel()
		build(t, "node", source, slices.Concat(env, []string{"NPM_TOKEN=wrong"})...).expectFailure(t, "E401", "package.json")
		build(t, "node", source, only(t, "cp")).expectFailure(t, "needs npm", "install it")
	})
}

func TestBinaryBuilder(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"no #! line":          `echo "echo right" >run`,
		"Windows line ends":   "#!/bin/sh -e\r\ncase $- in *e*) echo \"echo right\" >run; esac\r\n",
		"missing interpreter": "#!/no/such/bash\necho \"echo right\" >run",
		"its own output":      `echo "echo right" >"$FISSION_BUILD_CACHE/kept" && mkdir "$DEPLOY_PKG" && cp "$FISSION_BUILD_CACHE/kept" "$DEPLOY_PKG/run"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			build(t, "binary", files{"code/build.sh": script, "code/run": "echo wrong"}).expectReply(t, binary, "run", "right")
		})
	}
	build(t, "binary", files{"code/build.sh": "echo no luck; exit 3"}).expectFailure(t, "no luck", "build.sh failed with exit status 3")
}
