package apiserver

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestEveryRouteButTheProbesAndThePageNeedsAToken(t *testing.T) {
	a, guarded := start(t), 0
	testkit.Must(t, chi.Walk(a.Config.Handler.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		line := method + " " + strings.NewReplacer("{name}", "a", "/dashboard/*", "/dashboard/", "*", "a").Replace(route)
		if route == "/healthz" || route == "/readyz" || strings.HasPrefix(route, "/dashboard") {
			a.call(line, "", "Authorization", "").is(200)
			return nil
		}
		guarded++
		testkit.Same(t, "status of "+line, a.call(line, "", "Authorization", "").status, 401)
		return nil
	}))
	if guarded < 8*7 {
		t.Errorf("walked only %d routes", guarded)
	}
}

func TestTokens(t *testing.T) {
	a := start(t)
	for _, good := range []string{"Bearer admin", "bearer role"} {
		a.call("GET /", "", "Authorization", good).is(200, `"message":"Fission API"`, `"routerUrl":"http://127.0.0.1:8888"`)
	}
	for _, bad := range []string{"", "Bearer", "Bearer ", "Bearer admi", "Bearer admin2", "Basic admin", "admin"} {
		r := a.call("GET /", "", "Authorization", bad).is(401, "connection.json")
		testkit.Same(t, "challenge", r.header.Get("WWW-Authenticate"), "Bearer")
	}
}

func TestUnknownPathsAndMethods(t *testing.T) {
	a := start(t)
	for _, line := range []string{"GET /v1", "GET /v1/functions", "POST /v1/triggers/http"} {
		a.call(line, "", "Authorization", "").is(404, "use a newer client") // Such clients have no token.
	}
	a.call("GET /v10", "").is(404, "nothing at /v10")
	a.call("GET /v2/functions/a/b%0Ac", "").is(404, "nothing at /v2/functions/a/b%0Ac")
	a.call("PATCH /v2/functions/a", "").is(405, "does not take PATCH")
}

func TestInvocationsPassThroughWhole(t *testing.T) {
	const target = "/v2/invoke/default/hello/a%2Fb?namespace=The+Function's;%zz"
	start(t).call("PATCH "+target, "").is(200, "invoked "+target)
}

func TestReadiness(t *testing.T) {
	stopping := start(t)
	close(stopping.stopping)
	stopping.call("GET /readyz", "").is(503, "stopping")
	stopping.call("GET /healthz", "").is(200)

	broken := start(t)
	testkit.Must(t, broken.store.Close())
	broken.call("GET /readyz", "").is(503, "the store does not answer")
	broken.call("GET /v2/checks", "").is(200, `{"name":"store","healthy":false`)
	broken.call("GET /v2/functions", "").is(500, "closed")
}

func TestInstancesAndPods(t *testing.T) {
	a := start(t)
	testkit.Same(t, "instances", decoded[[]wire.Instance](a.call("GET /v2/instances?namespace=a&environment=b&function=c", "")),
		[]wire.Instance{{Name: "one", Namespace: "a", Environment: "b", Function: "c"}})
	for target, want := range map[string]string{
		"/v2/functions/hello/pods":                             "default  hello",
		"/v2/functions/hello/pods?functionNamespace=team":      "team  hello",
		"/v2/environments/node/pods?environmentNamespace=team": "team node ",
		"/v2/environments/node/pods?namespace=team":            "team node ",
	} {
		pod := decoded[[]corev1.Pod](a.call("GET "+target, "").is(200))[0]
		testkit.Same(t, target, pod.Namespace+" "+pod.Labels["environmentName"]+" "+pod.Labels["functionName"], want)
	}
}

func TestAbsentPoolManager(t *testing.T) {
	a := startWith(t, fakePoolManager{httpapi.Unavailablef("no pool manager")})
	for _, target := range []string{"/v2/instances", "/v2/traffic", "/v2/functions/a/pods", "/v2/functions/a/live"} {
		a.call("GET "+target, "").is(503, "no pool manager")
	}
	testkit.Same(t, "checks", decoded[[]wire.Check](a.call("GET /v2/checks", "").is(200)),
		[]wire.Check{{Name: "store", Healthy: true}, {Name: "poolmgr", Detail: "no pool manager"}})
}

func TestLiveNeedsAStatusOfThisGeneration(t *testing.T) {
	a := start(t)
	a.call("GET /v2/environments/node/live", "").is(204)
	a.call("POST /v2/environments", object("node", nodeSpec)).is(201)
	a.call("PUT /v2/environments/node/status", `{"metadata":{"name":"node"}, "status":{"observedGeneration":1}}`).is(200)
	a.call("GET /v2/environments/node/live", "").is(200, `"observedGeneration":1`)
	a.call("PUT /v2/environments/node", object("node", nodeSpec+`, "poolsize":1`)).is(200)
	a.call("GET /v2/environments/node/live?timeout=50ms", "").is(504)
	a.call("GET /v2/environments/node/live?timeout=soon", "").is(400, "timeout")

	a.call("POST /v2/functionversions", object("a-v1", `"functionName":"a", "sequence":1,
		"snapshot":{"environment":{"name":"e"}, "package":{"packageref":{"name":"p"}}}`)).is(201)
	a.call("GET /v2/functionversions/a-v1/live", "").is(200, `"sequence":1`) // No role will ever report on it.
}

func TestChecksNameTheRoleThatHasNotTakenUpATrigger(t *testing.T) {
	a := start(t)
	a.call("POST /v2/triggers/time", object("daily", `"cron":"@daily", "functionref":{"name":"a"}`)).is(201)
	a.call("GET /v2/checks", "").is(200, `"name":"timer","healthy":false`, "a process runs with --timer")
	a.call("PUT /v2/triggers/time/daily/status", `{"metadata":{"name":"daily"}, "status":{"observedGeneration":1}}`).is(200)
	a.call("GET /v2/checks", "").is(200, `"name":"timer","healthy":true,"detail":"0 of 1`)
}

func TestLiveGivesUpAtShutdown(t *testing.T) {
	a := startWith(t, fakePoolManager{errors.New("not applied yet")})
	close(a.stopping)
	a.call("GET /v2/functions/a/live", "").is(503, "stopping")
}
