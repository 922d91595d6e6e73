package environments_test

import (
	"net/http"
	"strings"
	"testing"
)

// reporters answer with what they saw as they loaded: a variable, a child's view of it, and the hour of the epoch.
var reporters = map[string]struct {
	launch launcher
	source string
}{
	"node": {node, `const child = require("child_process").execSync('printf %s "$GREETING"');
const body = [process.env.GREETING, child, new Date(0).getHours(), process.env.KEPT].join("|");
module.exports = () => ({status: 200, body});`},
	"python": {flaskPython, `import os, subprocess, time
child = subprocess.check_output('printf %s "$GREETING"', shell=True).decode()
seen = "|".join([os.environ["GREETING"], child, str(time.localtime(0).tm_hour), os.environ["KEPT"]])
main = lambda: seen`},
	"binary": {binary, `printf '%s|%s|%s|%s' "$GREETING" "$(printenv GREETING)" "$(date +%z | cut -c3)" "$KEPT"`},
}

func TestVariablesAreSetBeforeTheCodeLoads(t *testing.T) {
	t.Parallel()
	const greeting = "é \"$x\"=\nb"
	for name, runtime := range reporters {
		// Version 1 has no entry points, so it ignores one that would fail.
		for version, entryPoint := range map[int]string{1: "no.such", 3: ""} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				in := start(t, runtime.launch, files{"code": runtime.source}, "GREETING=the environment's", "KEPT=kept")
				variables := map[string]string{"GREETING": greeting, "TZ": "JST-9"}
				if got := in.loadWith(t, map[string]any{"envVersion": version, "functionName": entryPoint, "variables": variables}); got.status >= 300 {
					t.Fatalf("load: %d %s", got.status, got.body)
				}
				in.expect(t, get("/"), ok(greeting+"|"+greeting+"|9|kept"))
			})
		}
	}
}

func TestBadVariablesAreRefusedWithoutTheirValues(t *testing.T) {
	t.Parallel()
	for name, runtime := range reporters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := start(t, runtime.launch, files{"code": runtime.source})
			for variables, want := range map[string]string{
				`{"KEY": "hush\u0000"}`: `"KEY" cannot be set`,
				`{"A=B": "hush"}`:       `"A=B" cannot be set`,
				`{"KEY": hush}`:         "not JSON",
			} {
				got := in.send(t, call{line: "POST /v2/specialize", body: `{"filepath": "code", "variables": ` + variables + "}"})
				if got.status != http.StatusBadRequest || !strings.Contains(got.body, want) || strings.Contains(got.body+in.output.String(), "hush") {
					t.Errorf("%s gave %d %s", variables, got.status, got.body)
				}
			}
		})
	}
}

func TestNoHeaderDisplacesAVariable(t *testing.T) {
	t.Parallel()
	in := start(t, binary, files{"code": `echo "$HTTP_TOKEN $CONTENT_TYPE $FISSION_SECRETS_DIR"`}, "FISSION_SECRETS_DIR=/secrets")
	in.loadWith(t, map[string]any{"variables": map[string]string{"HTTP_TOKEN": "own", "CONTENT_TYPE": "own"}})
	sent := headers{"Token": "sent", "Content-Type": "sent", "Fission-Secrets-Dir": "sent"}
	in.expect(t, call{line: "GET /", headers: sent}, ok("own own /secrets"))
}

func TestBodyLimitAsAVariable(t *testing.T) {
	t.Parallel()
	in := start(t, node, files{"code": commonJS})
	in.loadWith(t, map[string]any{"variables": map[string]string{"BODY_PARSER_LIMIT": "4b"}})
	for body, want := range map[string]int{"1234": http.StatusOK, "12345": http.StatusRequestEntityTooLarge} {
		if got := in.send(t, call{line: "POST /", headers: headers{"Content-Type": "text/plain"}, body: body}); got.status != want {
			t.Errorf("%d bytes gave %d, want %d", len(body), got.status, want)
		}
	}
}
