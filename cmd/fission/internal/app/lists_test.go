package app

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestCommandsAboutOneObjectListNoWholeKind(t *testing.T) {
	const metadata = `"metadata": {"name": "a", "namespace": "default"}`
	list := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.URL.RawQuery, "Selector=") {
				t.Errorf("%s has no selector", r.URL)
			}
			fmt.Fprint(w, body)
		}
	}
	server := endpoints{
		"GET /{$}":                 answer("{}"),
		"GET /v2/functions/a":      answer(`{` + metadata + `, "spec": {"package": {"packageref": {"name": "a"}}}, "status": {"serving": {"version": "a-v1"}}}`),
		"GET /v2/packages/a":       answer(`{` + metadata + `}`),
		"GET /v2/functionversions": list(`[{"metadata": {"name": "a-v1"}, "spec": {"functionName": "a", "sequence": 1}}]`),
		"GET /v2/instances":        answer("[]"),
		"GET /v2/canaryconfigs":    answer("[]"), // There is one for each rollout, not for each function.
		"GET /v2/{kind}":           list("[]"),
		"GET /v2/triggers/{kind}":  list("[]"),
		"DELETE /v2/functions/a":   answer(""),
		"GET /v2/functions/a/live": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
	}.serve(t)
	for _, line := range []string{"fn describe --name a", "fn versions --name a", "fn delete --name a", "route list --function a", "pkg info --name a"} {
		if status, stdout, stderr := run(t, line+server); status != exitOK || strings.Contains(stdout, "unknown") {
			t.Errorf("%s exits %d with %q and %q", line, status, stdout, stderr)
		}
	}
}
