package environments_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestPythonReturnForms(t *testing.T) {
	t.Parallel()
	forms := []struct {
		name string
		want answer
	}{
		{"text", typed(200, "é", "text/html; charset=utf-8")},
		{"bytes", ok("bytes")},
		{"dict", typed(200, `{"a":"Thu, 02 Jan 2020 00:00:00 GMT","b":1}`, "application/json")},
		{"list", ok("[1]")},
		{"status", answer{status: 201, body: "made"}},
		{"headers", typed(200, "a,b", "text/csv")},
		{"status and headers", answer{418, "tea", headers{"X-List": "1 | 2"}}},
		{"no content", answer{status: 204}},
		{"generator", ok("ab")},
		{"coroutine", ok("awaited")},
		{"None", answer{status: 500, body: internalError}},
		{"line break in a header", answer{status: 500, body: internalError}},
		{"exit", answer{status: 500, body: internalError}},
		{"object tied to the importing thread", ok("7")},
	}
	for name, launch := range map[string]launcher{"Flask": flaskPython, "plain": plainPython} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := serve(t, launch, fixture(t, "return_forms.py"))
			for _, form := range forms {
				in.client.CloseIdleConnections()
				t.Run(form.name, func(t *testing.T) { in.expect(t, get("/"), form.want) })
			}
			in.awaitOutput(t, "the function returned None")
		})
	}
}

func TestPythonWaitsForNoCallerOnTheMainThread(t *testing.T) {
	t.Parallel()
	const large = 8 << 20 // More than a socket holds.
	in := serve(t, flaskPython, `import flask, threading
def main():
    return "x" * int(flask.request.args.get("pad", 0)) + threading.current_thread().name`)
	const onMain = "MainThread"
	expectOnMain := func(w wire) { expectNext(t, w.response(t).Body, onMain) }

	halfHead := in.dial(t, "GET / HTTP/1.1\r\nHo")
	halfBody := in.dial(t, head("POST /", "Content-Length: 2")+"a")
	expectOnMain(halfBody)
	halfChunks := in.dial(t, head("POST /", "Transfer-Encoding: chunked")+"1\r\na\r\n")
	expectOnMain(halfChunks)
	expectOnMain(in.dial(t, head("GET /", "Connection: close")))
	slowReader := in.dial(t, head(fmt.Sprint("GET /?pad=", large)))
	unread := slowReader.response(t).Body
	in.expect(t, get("/"), ok(onMain))

	halfHead.write(t, "st: runtime\r\n\r\n"+head("GET /")+head("GET /"))
	for range 3 {
		expectOnMain(halfHead)
	}
	halfBody.write(t, "b"+head("GET /"))
	expectOnMain(halfBody)
	halfChunks.write(t, "0\r\n\r\n"+head("GET /"))
	expectOnMain(halfChunks)
	expectNext(t, unread, strings.Repeat("x", large)+onMain)
	slowReader.write(t, head("GET /"))
	expectOnMain(slowReader)
}

func TestPythonRunsOverlappingCallsAtOnce(t *testing.T) {
	t.Parallel()
	const calls = 40
	in := serve(t, plainPython, fmt.Sprintf(`import threading
everyone = threading.Barrier(%d)
def main():
    everyone.wait()
    return "met"`, calls))
	var wires [calls]wire
	for i := range wires {
		wires[i] = in.dial(t, "")
	}
	for range 3 {
		for _, w := range wires {
			w.write(t, head("GET /"))
		}
		for _, w := range wires {
			expectNext(t, w.response(t).Body, "met")
		}
	}
}

func TestFlask(t *testing.T) {
	t.Parallel()
	in := start(t, flaskPython, files{"code/main.py": fixture(t, "flask_request.py"), "code/templates/page.html": "{{ name }}"})
	in.mustLoad(t, "")
	in.awaitOutput(t, "imported")
	in.expectAll(t, []exchange{
		{"JSON in chunks", call{"PUT /json", headers{"Content-Type": "application/json"}, `{"a": 1}`, true}, ok(`{"a":1}`)},
		{"form", call{"POST /form?b=2", headers{"Content-Type": "application/x-www-form-urlencoded"}, "a=1", false}, ok("12")},
		{"caller", call{line: "GET /caller", headers: headers{"X-Forwarded-For": "192.0.2.1, 192.0.2.2", "X-Forwarded-Proto": "https"}},
			ok("192.0.2.1 https")},
		{"underscores", call{line: "GET /headers", headers: headers{"X-User": "a", "X_User": "b", "X-Fission-Params-User_id": "7"}},
			ok(`{"X-Fission-Params-User-Id":"7","X-User":"a"}`)},
		{"path", get("//a//%C3%A9/"), ok("//a//é/")},
		{"template", get("/template"), ok("&lt;b&gt;")},
		{"response", get("/response"), typed(201, "made", "text/csv; charset=utf-8")},
		{"abort", get("/abort"), answer{status: 403, body: "no"}},
		{"stream with context", get("/context"), ok("/context/context")},
	})
}

func TestVendoredFlask(t *testing.T) {
	t.Parallel()
	const source = "import flask, os\ndef main():\n    return flask.request.path + os.path.relpath(flask.__file__, __file__)"
	for name, launch := range map[string]launcher{"beside the interpreter's": flaskPython, "alone": plainPython} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			installed := needFlask(t)
			in := start(t, launch, files{"code/main.py": source})
			for _, name := range []string{"flask", "werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker"} {
				testkit.Must(t, os.Symlink(filepath.Join(installed, name), filepath.Join(in.codePath(), name)))
			}
			in.mustLoad(t, "")
			in.expect(t, get("/"), ok("/../flask/__init__.py"))
		})
	}
}

func TestAChildThatPythonForksNeverAnswers(t *testing.T) {
	t.Parallel()
	in := serve(t, flaskPython, `import flask, os, sys
def main():
    if child := os.fork():
        return str(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    return {"/exit": lambda: sys.exit(3), "/return": lambda: "child", "/stream": lambda: iter(["child"])}[flask.request.path]()`)
	caller := in.dial(t, "")
	for _, end := range []struct{ path, status string }{{"/exit", "3"}, {"/return", "0"}, {"/stream", "0"}, {"/exit", "3"}} {
		caller.write(t, head("GET "+end.path))
		expectNext(t, caller.response(t).Body, end.status)
	}
}

func TestPythonCanSpawnProcesses(t *testing.T) {
	t.Parallel()
	in := serve(t, plainPython, `import multiprocessing
def main():
    child = multiprocessing.get_context("spawn").Process(target=abs, args=(1,))
    child.start()
    child.join()
    return str(child.exitcode)`)
	in.expect(t, get("/"), ok("0"))
}
