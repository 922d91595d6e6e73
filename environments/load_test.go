package environments_test

import (
	"net/http"
	"strings"
	"testing"
)

// The code is at "code". A package.json beside it is a stray, above both the code and the runtime.
const (
	strayModule   = `{"type": "module"}`
	strayCommonJS = `{"type": "commonjs"}`

	commonJS = `module.exports = () => ({status: 200, body: "right"});`
	esModule = `import "node:fs"; const body = await "right"; export default () => ({status: 200, body});`
	wrongJS  = `module.exports = () => ({status: 200, body: "wrong"});`
	namedJS  = `exports.run = () => ({status: 200, body: "right"});`
	mainPy   = "def main():\n    return 'right'\n"
	runPy    = "def run():\n    return 'right'\n"
)

func TestLoad(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name   string
		launch launcher
		entry  string
		data   files
	}{
		{"CommonJS file", node, "", files{"code": commonJS, "package.json": strayModule}},
		{"ES module file", node, "", files{"code": esModule, "package.json": "{}"}},
		{"ES module file under a module", node, "", files{"code": esModule, "package.json": strayModule}},
		{"ES module file under CommonJS", node, "", files{"code": esModule, "package.json": strayCommonJS}},
		{"export of a file", node, "ignored.run", files{"code": namedJS}},
		{"bare export of a file", node, "run", files{"code": namedJS}},
		{"bare word names the file", node, "b", files{"code/a.js": wrongJS, "code/b.js": commonJS}},
		{"file and export", node, "lib/b.run", files{"code/lib/b.cjs": namedJS}},
		{"only script", node, "", files{"code/x.mjs": esModule, "code/package.json": `{"main": "gone.js"}`}},
		{"main of package.json", node, "", files{
			"code/package.json": `{"main": "lib/x"}`, "code/lib/x.js": commonJS, "code/index.js": wrongJS, "code/a.js": wrongJS,
		}},
		{"index", node, "", files{"code/a.js": wrongJS, "code/main.js": wrongJS, "code/index.js": esModule}},
		{"package of type module", node, "", files{"code/package.json": strayModule, "code/a.js": esModule}},
		{"compiled default export", node, "", files{"code": `exports.default = () => ({status: 200, body: "right"})`}},
		{"requires under a stray module", node, "a", files{
			"package.json": strayModule, "code/a.js": `module.exports = require("./b")`,
			"code/b.js": `module.exports = require("dep")`, "code/node_modules/dep/index.js": commonJS,
		}},
		{"imports CommonJS under a stray module", node, "a", files{
			"package.json": strayModule, "code/a.js": `export {default} from "./b.js"`, "code/b.js": commonJS,
		}},

		{"Python file", plainPython, "", files{"code": mainPy}},
		{"function of a file", plainPython, "ignored.run", files{"code": runPy}},
		{"main.main", plainPython, "", files{"code/main.py": mainPy}},
		{"bare word names the function", plainPython, "run", files{"code/main.py": runPy}},
		{"nested module", plainPython, "a.b.run", files{"code/a/b.py": "from .c import run", "code/a/c.py": runPy}},
		{"names of the runtime's modules", plainPython, "server.run", files{
			"code/server.py": "from loader import run", "code/loader.py": runPy,
		}},
		{"name of a library module", plainPython, "json.run", files{"code/json.py": "from json import dumps\n" + runPy}},
		{"dataclass in a file", plainPython, "", files{
			"code": "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass A:\n    b: int\n" + mainPy,
		}},

		{"no shebang", binary, "", files{"code": "echo right"}},
		{"shebang with an argument", binary, "", files{"code": "#!/bin/sh -e\ncase $- in *e*) echo right; esac"}},
		{"file of a package", binary, "bin/run", files{"code/bin/run": "cat data", "code/data": "right"}},
		{"only file of a package", binary, "", files{"code/run": "echo right"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			in := start(t, test.launch, test.data)
			in.mustLoad(t, test.entry)
			in.expect(t, get("/"), ok("right"))
			staysQuiet(t, in)
		})
	}
}

func TestLoadFailure(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name   string
		launch launcher
		entry  string
		data   files
		want   []string
	}{
		{"no JavaScript", node, "", nil, []string{"there is no code at"}},
		{"CommonJS syntax", node, "", files{"code": "\nlet = = 1"}, []string{"code:2", "let = = 1", "SyntaxError"}},
		{"ES module syntax", node, "", files{"code": "export default 1;\nlet = = 1"}, []string{"code:2", "SyntaxError"}},
		{"syntax of an import", node, "a", files{"code/a.mjs": `import "./b.mjs"`, "code/b.mjs": "\n\n}"}, []string{"b.mjs:3"}},
		{"throw", node, "", files{"code": "\nthrow new Error('no luck')"}, []string{"Error: no luck", "code:2"}},
		{"missing dependency", node, "", files{"code": "require('absent')"}, []string{"Cannot find module 'absent'", "code:1", "package.json"}},
		{"missing import", node, "", files{"code": "import '@an/absent/part'"}, []string{"Cannot find package", `"@an/absent" to the dependencies`}},
		{"missing script", node, "b.run", files{"code/a.js": namedJS}, []string{"b.js, b.mjs, b.cjs", "has a.js"}},
		{"missing export", node, "a.js", files{"code/a.js": namedJS}, []string{`named "js"`, "exports run (function)"}},

		{"no Python", plainPython, "", nil, []string{"there is no code at"}},
		{"Python syntax", plainPython, "", files{"code": "\ndef ("}, []string{`code", line 2`, "SyntaxError"}},
		{"raise", plainPython, "", files{"code/main.py": "import b", "code/b.py": "\n1/0"},
			[]string{`main.py", line 1`, `b.py", line 2`, "ZeroDivisionError"}},
		{"module that hides a library one", plainPython, "", files{"code/main.py": "1/0", "code/linecache.py": ""},
			[]string{"ZeroDivisionError"}},
		{"exit", plainPython, "", files{"code": "raise SystemExit(4)"}, []string{"SystemExit: 4"}},
		{"no Flask", plainPython, "", files{"code": "import flask.json"}, []string{"No module named 'flask'", "requirements.txt"}},
		{"missing Python import", flaskPython, "", files{"code": "import absent.part"}, []string{"No module named 'absent'", `"absent" to requirements.txt`}},
		{"missing module", plainPython, "os.getcwd", files{"code/a.py": runPy}, []string{"os.py", "has a.py"}},
		{"missing nested module", plainPython, "a.c.run", files{"code/a/b.py": runPy}, []string{"a/c.py", "has a/b.py"}},
		{"missing function", flaskPython, "", files{"code": "from flask import request\n" + runPy}, []string{`"main"`, "defines run"}},

		{"no program", binary, "", nil, []string{"there is no code at"}},
		{"missing interpreter", binary, "", files{"code": "#!/no/such"}, []string{`code:1: the interpreter "/no/such"`}},
		{"missing program", binary, "c", files{"code/a": "", "code/b/c": ""}, []string{"file c", "has a, b/"}},
		{"program outside the package", binary, "../x", files{"code/a": "", "x": ""}, []string{"file ../x"}},
		{"no entry point", binary, "", files{"code/a": "", "code/b": ""}, []string{"name the file", "has a, b"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			in := start(t, test.launch, test.data)
			got := in.load(t, test.entry)
			if got.status != http.StatusInternalServerError {
				t.Errorf("status %d", got.status)
			}
			expectContains(t, got.body, test.want...)
			expectContains(t, got.headers["Content-Type"], "text/plain")
			for _, foreign := range []string{"/runtime/", "node:internal", "importlib"} {
				if strings.Contains(got.body, foreign) {
					t.Errorf("%q shows in:\n%s", foreign, got.body)
				}
			}
			in.awaitOutput(t, test.want[0])
		})
	}
}

func TestAnImportThatFailsDuringACallNamesTheRemedy(t *testing.T) {
	t.Parallel()
	const importsLate = "def main():\n    import absent"
	for name, test := range map[string]struct {
		launch       launcher
		source, want string
	}{
		"node":  {node, `module.exports = () => import("absent")`, `"absent" to the dependencies in package.json`},
		"Flask": {flaskPython, importsLate, `"absent" to requirements.txt`},
		"plain": {plainPython, importsLate, `"absent" to requirements.txt`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := serve(t, test.launch, test.source)
			in.expect(t, get("/"), answer{status: http.StatusInternalServerError, body: internalError})
			in.awaitOutput(t, test.want)
		})
	}
}
