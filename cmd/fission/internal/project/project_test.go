package project

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// lay writes NAME=TEXT or NAME into a new working directory.
func lay(t *testing.T, entries ...string) {
	t.Chdir(t.TempDir())
	for _, entry := range entries {
		name, text, given := strings.Cut(entry, "=")
		if !given {
			text = "# text"
		}
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testkit.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func entriesOf(t *testing.T, zipped []byte) (names []string, texts string) {
	entries, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	testkit.Must(t, err)
	for _, entry := range entries.File {
		content, err := entry.Open()
		testkit.Must(t, err)
		text, err := io.ReadAll(content)
		testkit.Must(t, err)
		names, texts = append(names, entry.Name), texts+string(text)
	}
	return names, texts
}

func TestInference(t *testing.T) {
	const main = "=def main():"
	for _, c := range []struct {
		project Project
		files   []string
		want    string
	}{
		{Project{Path: "my.fn.py"}, []string{"my.fn.py" + main, "requirements.txt=x"}, `python "my_fn.main"`},
		{Project{Path: "f.py"}, []string{"f.py=def _own():\ndef help(x):\nasync def serve():"}, `python "f.serve"`},
		{Project{Path: "f.py"}, []string{"f.py=from x import main\ndef other():"}, `python "f.main"`},
		{Project{Path: "f.py", EntryPoint: "main.create"}, []string{"f.py"}, `python "f.create"`},
		{Project{Path: "f", Runtime: "python"}, []string{"f"}, `python "f.main"`},
		{Project{}, []string{"app.py" + main, "lib.py", "deploy.sh", "requirements.txt=\ufeff# none\r\n"}, `python "app.main"`},
		{Project{}, []string{"main.py", "index.html", "requirements.txt=six>=1 # ./x\n"}, `python "main.main" install`},
		{Project{}, []string{"main.py", "requirements.txt=-r base.txt"}, `python "main.main" build`},
		{Project{}, []string{"main.py", "requirements.txt=wheels/a.whl"}, `python "main.main" build`},
		{Project{}, []string{"a.py", "b.py"}, "(it has a.py, b.py); name it with --entrypoint"},
		{Project{Path: "f.mjs"}, []string{"f.mjs=export const run = () => {}"}, `node "f.run"`},
		{Project{Path: "f.js"}, []string{"f.js=exports.a = 1\nmodule.exports = () => {}"}, `node ""`},
		{Project{}, []string{"lib/a.js=exports.go = f", `package.json={"main": "./lib/a.js", "devDependencies": {"x": "1"}}`}, `node "lib/a.go"`},
		{Project{}, []string{"index.js", `package.json={"dependencies": {"x": "^1"}}`}, `node "" install`},
		{Project{}, []string{"index.js", `package.json={"dependencies": {"x": "file:x"}}`}, `node "" build`},
		{Project{}, []string{"index.ts", `package.json={"scripts": {"prepare": "tsc"}}`}, `node "" build`},
		{Project{}, []string{"index.js", "package.json={"}, "package.json is not valid"},
		{Project{}, []string{"go.mod", "cmd/a.go"}, `go "" build`},
		{Project{Path: "tool"}, []string{"tool=#!/bin/sh"}, `binary "tool"`},
		{Project{}, []string{"run.sh", "build.sh"}, `binary "run.sh" build`},
		{Project{}, []string{"index.html", "app.js"}, `static "."`},
		{Project{}, []string{"main.py", "package.json"}, "main.py (python) and package.json (node)"},
		{Project{}, []string{"notes.txt"}, "has no code at its top"},
		{Project{Path: "f.rb"}, []string{"f.rb"}, "--runtime"},
		{Project{Path: "f.py"}, []string{"f.py="}, "f.py is empty"},
	} {
		t.Run(strings.Join(c.files, " "), func(t *testing.T) {
			lay(t, c.files...)
			p := c.project
			p.Path = filepath.Clean(p.Path)
			var s Snapshot
			err := p.Open()
			if err == nil {
				s, err = p.Read(t.Context())
			}
			got := fmt.Sprintf("%s %q", p.Runtime, s.EntryPoint)
			if s.Build {
				got += " build"
			}
			if s.Dependencies != nil {
				got += " install"
			}
			if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestOnlyCodeIsPacked(t *testing.T) {
	lay(t, "index.js", "package.json={}", "lib/a.js", "lib/.a.js.swp", "lib/__pycache__/a.pyc", "index.js~", ".git/HEAD", "out.log",
		"node_modules/x/index.js", "any/pyvenv.cfg", "any/lib/x.py", "vars", "data/big", "lib/data/small", "lib/b.tmp")
	testkit.Must(t, os.Symlink("nowhere", "dangling"))
	testkit.Must(t, os.Symlink("..", "lib/up"))
	testkit.Must(t, os.Symlink("lib/a.js", "link.js"))
	p := Project{Path: ".", Private: []string{"vars"}, Exclude: []string{"./data/big", "*.tmp"}}
	testkit.Must(t, p.Open())
	s, err := p.Read(t.Context())
	testkit.Must(t, err)
	names, _ := entriesOf(t, s.Code)
	testkit.Same(t, "the entries", names, []string{"index.js", "lib/a.js", "lib/data/small", "link.js", "package.json"})

	testkit.Must(t, os.WriteFile("index.js", []byte("# text"), 0o600))
	again, err := p.Read(t.Context())
	testkit.Must(t, err)
	testkit.Same(t, "the snapshot after a save that changes nothing", again, s)
}

func TestALoneGoFileGetsANameThatIsCompiled(t *testing.T) {
	for name, want := range map[string]string{
		"My_Fn 2.go": "My_Fn 2.go", "1st.go": "1st.go", "_fn.go": "function.go", ".fn.go": "function.go", "-fn.go": "function.go",
		"load_test.go": "function.go", "clean_windows.go": "function.go", "robot.arm.go": "function.go",
	} {
		testkit.Same(t, name, (&Project{Path: name, Runtime: "go"}).loneName(), want)
	}
}

func TestCodeIsLaidOverItsDependencies(t *testing.T) {
	bottom, err := files{"a": {content: []byte("old ")}, "lib/b": {content: []byte("library")}}.zip()
	testkit.Must(t, err)
	top, err := files{"a": {content: []byte("new ")}}.zip()
	testkit.Must(t, err)
	merged, err := Overlay(bottom, top)
	testkit.Must(t, err)
	_, texts := entriesOf(t, merged)
	testkit.Same(t, "the contents", texts, "new library")
}

func TestNamesAreValid(t *testing.T) {
	for location, want := range map[string]string{"a/My_App 2": "my-app-2", "日本": "function", strings.Repeat("a", 39) + "-b": strings.Repeat("a", 39)} {
		testkit.Same(t, location, Name(location), want)
	}
}
