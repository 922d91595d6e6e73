package environments_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

const (
	largeBodyBytes = 8 << 20
	// The binary runtime streams only when asked to.
	acceptEvents = "Accept: text/event-stream"
)

const answersEarlyStep = "answers without reading the body"

// contract is taken in order, on one instance, which must survive it all.
var contract = []struct {
	name  string
	check func(*testing.T, *instance)
}{
	{"waits for a function, then loads it", waitsThenLoads},
	{"gives the function every request", passesEverything},
	{"streams request bodies", streamsRequests},
	{answersEarlyStep, answersEarly},
	{"prints nothing when all is well", staysQuiet},
	{"survives a failure", survivesFailure},
	{"refuses what is not HTTP", refusesMalformed},
	{"serves connections at once", overlapsRequests},
	{"marks each line with its call", marksLines},
	{"marks a failure with its call", marksFailure},
	{"streams replies", streamsReplies},
	{"cuts off a reply that breaks", cutsOffBrokenReply},
	{"stops a stream that nobody reads", stopsAbandonedStream},
	{"closes when a body is cut short", closesOnShortBody},
}

// TestContract checks what the platform expects of every runtime. TestGo does so for Go, which needs a build.
func TestContract(t *testing.T) {
	t.Parallel()
	runtimes := []struct {
		name, fixture string
		launch        launcher
	}{
		{"node", "contract.js", node},
		{"python", "contract.py", flaskPython},
		{"binary", "contract.sh", binary},
	}
	for _, runtime := range runtimes {
		t.Run(runtime.name, func(t *testing.T) {
			t.Parallel()
			in := start(t, runtime.launch, files{"code": fixture(t, runtime.fixture)})
			for _, step := range contract {
				t.Run(step.name, func(t *testing.T) { step.check(t, in) })
			}
		})
	}
}

func waitsThenLoads(t *testing.T, in *instance) {
	if got := in.send(t, get("/healthz")); got.status != http.StatusOK {
		t.Errorf("/healthz gave %d", got.status)
	}
	in.expect(t, get("/"), answer{status: 503, body: "no function is loaded yet: send POST /v2/specialize first"})
	if got := in.send(t, call{line: "POST /specialize"}); got.status >= 300 {
		t.Fatalf("load: %d %s", got.status, got.body)
	}
}

func passesEverything(t *testing.T, in *instance) {
	for _, line := range []string{
		"GET /healthz", "POST /specialize", "POST /v2/specialize", "PATCH /a/b/", "OPTIONS /", "PROPFIND /",
		"GET //a//../b%2Fc?x=%20&x=+;y",
	} {
		in.expect(t, call{line: line}, ok(line))
	}
	in.expect(t, call{line: "HEAD /"}, ok(""))
	in.expect(t, call{line: "GET /", headers: headers{"Cookie": strings.Repeat("c", 100_000)}}, ok("GET /"))
	in.expect(t, call{line: "GET /", headers: headers{"Connection": "Upgrade", "Upgrade": "h2c"}}, ok("GET /"))
}

func streamsRequests(t *testing.T, in *instance) {
	for _, chunked := range []bool{false, true} {
		upload := call{line: "POST /?do=count", body: strings.Repeat("x", largeBodyBytes), chunked: chunked}
		in.expect(t, upload, ok(strconv.Itoa(largeBodyBytes)))
	}
}

func answersEarly(t *testing.T, in *instance) {
	for _, connection := range []string{"close", "keep-alive"} {
		w := in.dial(t, head("POST /", fmt.Sprint("Content-Length: ", largeBodyBytes), "Connection: "+connection)+"x")
		expectNext(t, w.response(t).Body, "POST /")
		w.write(t, strings.Repeat("x", largeBodyBytes-1))
		if connection == "keep-alive" {
			w.write(t, head("GET /next"))
			expectNext(t, w.response(t).Body, "GET /next")
		}
	}
}

func staysQuiet(t *testing.T, in *instance) {
	if printed := in.output.raw(); printed != "" {
		t.Errorf("printed %q", printed)
	}
}

func survivesFailure(t *testing.T, in *instance) {
	got := in.send(t, get("/?do=fail"))
	if got.status != http.StatusInternalServerError || strings.Contains(got.body, "out of luck") {
		t.Errorf("got %d %q, want a 500 that keeps the cause for the log", got.status, got.body)
	}
	in.awaitOutput(t, "out of luck")
	in.expect(t, get("/"), ok("GET /"))
}

func refusesMalformed(t *testing.T, in *instance) {
	for _, request := range []string{"nonsense\r\n\r\n", head("GET /", "No colon"), head("POST /", "Content-Length: -1")} {
		if status := in.dial(t, request).response(t).StatusCode; status != http.StatusBadRequest {
			t.Errorf("%q gave %d", request, status)
		}
	}
}

func overlapsRequests(t *testing.T, in *instance) {
	var gates []string
	var wires []wire
	for i := range 8 {
		gates = append(gates, filepath.Join(in.dir, fmt.Sprint("gate", i)))
		wires = append(wires, in.dial(t, head("GET /?do=wait&gate="+gates[i])))
		in.awaitOutput(t, "waiting at "+gates[i])
	}
	for i, gate := range gates {
		testkit.Must(t, os.WriteFile(gate, nil, 0o644))
		expectNext(t, wires[i].response(t).Body, "released")
	}
}

func streamsReplies(t *testing.T, in *instance) {
	gate := filepath.Join(in.dir, "stream-gate")
	body := in.dial(t, head("GET /?do=stream&gate="+gate, acceptEvents)).response(t).Body
	expectNext(t, body, "first\n")
	testkit.Must(t, os.WriteFile(gate, nil, 0o644))
	if rest, err := io.ReadAll(body); err != nil || string(rest) != "second\n" {
		t.Errorf("then read %q (%v)", rest, err)
	}
}

func cutsOffBrokenReply(t *testing.T, in *instance) {
	body, err := io.ReadAll(in.dial(t, head("GET /?do=break", acceptEvents)).response(t).Body)
	if string(body) != "first\n" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %q (%v), want the first line and an unexpected end", body, err)
	}
	in.awaitOutput(t, "broken stream")
}

func stopsAbandonedStream(t *testing.T, in *instance) {
	w := in.dial(t, head("GET /?do=endless", acceptEvents))
	body := w.response(t).Body
	expectNext(t, body, "more\n")
	testkit.Must(t, w.conn.CloseWrite())
	if _, err := io.ReadAll(body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the stream ended with %v, want a closed connection", err)
	}
}

func closesOnShortBody(t *testing.T, in *instance) {
	for _, request := range []string{
		head("POST /?do=count", "Content-Length: 10") + "abc",
		head("POST /?do=count", "Transfer-Encoding: chunked") + "3\r\nabc\r\n",
	} {
		w := in.dial(t, request)
		testkit.Must(t, w.conn.CloseWrite())
		if reply := w.rest(t); strings.HasPrefix(reply, "HTTP/1.1 200") {
			t.Errorf("part of a body was taken for the whole:\n%s", reply)
		}
	}
}

// TestSlotIsHeldUntilTheFunctionEnds checks that a caller's leaving does not free an instance that is still busy.
func TestSlotIsHeldUntilTheFunctionEnds(t *testing.T) {
	t.Parallel()
	for name, launch := range map[string]launcher{"contract.js": node, "contract.py": flaskPython} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := serve(t, launch, fixture(t, name))
			gate := filepath.Join(in.dir, "gate")
			w := in.dial(t, head("GET /?do=wait&gate="+gate))
			in.awaitOutput(t, "waiting at")
			testkit.Must(t, w.conn.CloseWrite())
			in.expect(t, get("/"), ok("GET /")) // By now the runtime has seen the half-close.
			testkit.Must(t, os.WriteFile(gate, nil, 0o644))
			expectContains(t, w.rest(t), "released")
		})
	}
}

func TestListenerIsKeptFromChildren(t *testing.T) {
	t.Parallel()
	const probe = `"test -S /dev/fd/3 && echo leaked || echo kept$FISSION_LISTEN_FD"`
	for name, test := range map[string]struct {
		launch launcher
		source string
	}{
		"node":   {node, `module.exports = () => ({status: 200, body: require("child_process").execSync(` + probe + `)})`},
		"python": {plainPython, "import subprocess\nmain = lambda: subprocess.check_output(" + probe + ", shell=True, close_fds=False)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			serve(t, test.launch, test.source).expect(t, get("/"), ok("kept"))
		})
	}
}
