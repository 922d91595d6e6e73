package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/collector"
	"example.com/fission-bundle/types"
)

// callersSpan is the parent of all that callInTrace causes.
const callersSpan = "00f067aa0ba902b7"

// callInTrace returns the reply, and the id of the trace, which is made of one digit.
func callInTrace(t *testing.T, url, digit string) (reply, string) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	testkit.Must(t, err)
	trace := strings.Repeat(digit, 32)
	request.Header.Set("Traceparent", "00-"+trace+"-"+callersSpan+"-01")
	return readReply(newClient().Do(request)), trace
}

// awaitSpanTree takes each span of a trace as the names that lead to it. One that failed ends in "!".
func awaitSpanTree(t *testing.T, spans *collector.Collector, trace string, want ...string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		var got []string
		for _, span := range spans.Spans() {
			if span.Trace != trace {
				continue
			}
			line := spans.Ancestry(span.ID)
			path := strings.TrimPrefix(line[len(line)-1].Parent, callersSpan)
			for _, ancestor := range slices.Backward(line) {
				path += " > " + ancestor.Name
			}
			if span.Failed {
				path += "!"
			}
			got = append(got, strings.TrimPrefix(path, " > "))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("got the spans %q, want %q", got, want)
		}
		return nil
	})
}

func TestACallsTraceHasItsColdStartFromAnotherProcess(t *testing.T) {
	t.Parallel()
	spans := collector.Start(t)
	a, untraced := startApart(t)
	testkit.Must(t, untraced.Stop())
	startTraced := func(flags ...string) *platform {
		return startBundleWith(t, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, spans.Environ("http/protobuf")...) }, newDataDir(t),
			append(flags, "--apiserver-url", a.APIServer, "--token-file", filepath.Join(a.dataDir, "role-token"))...)
	}
	startTraced("--poolmgr", "--internal-addr", a.poolManagerAddr)
	router := startTraced("--router", "--poolmgr-url", a.poolManagerAddr)
	a.fission("env", "create", "--name", "node", "--image", "node", "--poolsize", "0")
	for name, code := range map[string]string{
		"parent": `module.exports = async ({ request }) => ({ status: 200, body: request.headers.traceparent });`,
		"broken": `throw new Error("no");`,
	} {
		file := filepath.Join(t.TempDir(), name+".js")
		testkit.Must(t, os.WriteFile(file, []byte(code), 0o600))
		a.fission("fn", "create", "--name", name, "--env", "node", "--code", file, "--url", "/"+name+"/{id}")
	}

	const call = "GET /parent/{id}"
	const cold = call + " > await slot > cold start"
	answer, trace := callInTrace(t, router.Router+"/parent/1", "1")
	awaitSpanTree(t, spans, trace, call, call+" > await slot", cold, cold+" > await runtime", cold+" > fetch", cold+" > load")
	told := strings.Split(answer.body, "-")
	if len(told) != 4 || told[1] != trace || len(spans.Ancestry(told[2])) != 1 {
		t.Fatalf("the function was not given the router's span: %+v", answer)
	}
	server := spans.Ancestry(told[2])[0]
	testkit.Same(t, "the router's span",
		[]string{server.Kind, server.Attributes["faas.name"], server.Attributes["http.response.status_code"], server.Attributes["fission.instance"]},
		[]string{"server", "parent", "200", a.instances("parent")[0].Name})

	_, trace = callInTrace(t, router.Router+"/parent/2", "2")
	awaitSpanTree(t, spans, trace, call)

	const failing = "GET /broken/{id}"
	const failed = failing + " > await slot > cold start"
	for path, test := range map[string]struct {
		digit string
		spans []string
	}{
		"/nothing":  {"3", []string{"GET"}},
		"/broken/1": {"4", []string{failing + " > await slot", failed + " > await runtime", failed + " > fetch", failed + " > load", failed + "!", failing + "!"}},
	} {
		answer, trace = callInTrace(t, router.Router+path, test.digit)
		var failure types.InvocationError
		testkit.Must(t, json.Unmarshal([]byte(answer.body), &failure))
		testkit.Same(t, "traceId of "+path, failure.TraceID, trace)
		awaitSpanTree(t, spans, trace, test.spans...)
	}
}
