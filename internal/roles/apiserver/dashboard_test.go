package apiserver

import (
	"net/http"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func bearing(credential string) []string { return []string{"Authorization", "Bearer " + credential} }

func (a *api) ticket() string {
	return decoded[wire.Ticket](a.call("POST /v2/dashboard/tickets", "").is(http.StatusCreated)).Value
}

func (a *api) exchange(ticket string) reply {
	return a.call("POST /v2/dashboard/sessions", "", bearing(ticket)...)
}

func (a *api) session() []string {
	return bearing(decoded[struct{ Session string }](a.exchange(a.ticket()).is(http.StatusCreated)).Session)
}

func TestATicketIsGoodOnceAmongReplicas(t *testing.T) {
	issuer, replica := start(t), start(t)
	issuer.call("POST /v2/dashboard/tickets", "", bearing("wrong")...).is(http.StatusUnauthorized)
	ticket := issuer.ticket()
	issuer.call("GET /v2/dashboard/functions", "", bearing(ticket)...).is(http.StatusUnauthorized)

	replica.exchange(ticket).is(http.StatusMisdirectedRequest, "fission dashboard")
	issuer.exchange(ticket).is(http.StatusCreated)
	for _, void := range []string{ticket, ticket + "x", "", "admin"} {
		issuer.exchange(void).is(http.StatusUnauthorized, "fission dashboard")
	}
	replica.call("GET /v2/dashboard/functions", "", issuer.session()...).is(http.StatusOK)
}

func TestASessionOpensOnlyWhatThePagesNeed(t *testing.T) {
	a := start(t)
	a.call("POST /v2/functions", object("hello", `"environment":{"name":"node"}, "package":{"packageref":{"name":"code"}}`)).is(http.StatusCreated)
	session := a.session()
	for _, line := range []string{
		"GET /", "GET /v2/instances", "GET /v2/dashboard/functions", "GET /v2/dashboard/functions/hello", "GET /v2/dashboard/functions/hello/triggers",
	} {
		a.call(line, "", session...).is(http.StatusOK)
	}
	for _, line := range []string{
		"GET /v2/secretvalues", "GET /v2/configmaps", "GET /v2/packages", "GET /v2/functions/hello",
		"POST /v2/functions", "DELETE /v2/functions/hello", "POST /v2/dashboard/tickets", "POST /proxy/influxdb",
		"GET /v2/invoke/default/hello", "GET /v2/invoke/../checks",
	} {
		a.call(line, "", session...).is(http.StatusForbidden, "session")
	}
	a.call("GET /", "", bearing(strings.TrimPrefix(session[1], "Bearer ")+"x")...).is(http.StatusUnauthorized, "fission dashboard")
}

func TestTheCallFormNamesWhatIsWrong(t *testing.T) {
	a := start(t)
	const call = "POST /v2/dashboard/functions/hello/call?namespace=shop"
	a.call(call, `{"method":"GET", "target":"/a b?c=#"}`).is(http.StatusOK, `"body":"invoked /v2/invoke/shop/hello/a%20b?c=%23"`)
	a.call(call, `{"method":"GET", "target":"é%2F{}?name=José"}`).is(http.StatusOK, `"body":"invoked /v2/invoke/shop/hello/%C3%A9%2F%7B%7D?name=Jos%C3%A9"`)
	for form, cause := range map[string]string{
		`{`:                                  "must be JSON",
		`{"method":"CONNECT"}`:               "the method must be",
		`{"method":"GET", "target":"/100%"}`: "not a path and query",
		`{"method":"GET", "headers":[["A","b\r\nC: d"]]}`:       "not a header",
		`{"method":"GET", "headers":[["upgrade","websocket"]]}`: "cannot upgrade",
	} {
		a.call(call, form).is(http.StatusBadRequest, cause)
	}
	a.call("POST /v2/dashboard/functions/a%2Fb/call", `{"method":"GET"}`).is(http.StatusBadRequest, "not the name")
}

func TestThePageNeedsNoCredentialAndHasAStrictPolicy(t *testing.T) {
	a := start(t)
	page := a.call("GET /dashboard", "", bearing("")...).is(http.StatusOK, "main.js")
	policy := page.header.Get("Content-Security-Policy")
	for _, directive := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
		if !strings.Contains(policy, directive) || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q; want %s, and nothing unsafe", policy, directive)
		}
	}
	a.call("GET /dashboard/", "", "If-None-Match", page.header.Get("ETag")).is(http.StatusNotModified)
	head := a.call("HEAD /dashboard", "", bearing("")...).is(http.StatusOK)
	testkit.Same(t, "ETag of a HEAD", head.header.Get("ETag"), page.header.Get("ETag"))
	a.call("GET /dashboard/../files.go", "").is(http.StatusNotFound)
}

func TestOtherOriginsAreRefusedEvenWithTheToken(t *testing.T) {
	a := start(t)
	const router = "http://127.0.0.1:8888"
	for _, c := range []struct {
		line    string
		headers []string
		status  int
	}{
		{"GET /v2/functions", []string{"Sec-Fetch-Site", "same-origin"}, http.StatusOK},
		{"GET /v2/functions", []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{"GET /v2/functions", []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden},
		{"GET /v2/functions", []string{"Origin", a.URL}, http.StatusOK},
		{"GET /v2/functions", []string{"Origin", "https://fission.example", "X-Forwarded-Host", "fission.example"}, http.StatusOK},
		{"GET /v2/functions", []string{"Origin", router}, http.StatusForbidden},
		{"GET /v2/functions", []string{"Origin", "null"}, http.StatusForbidden},
		{"OPTIONS /v2/invoke/default/hello", []string{"Origin", router, "Authorization", ""}, http.StatusForbidden},
		{"GET /dashboard/", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, http.StatusOK},
		{"GET /dashboard/", []string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"}, http.StatusForbidden},
		// A program may try a function's own handling of CORS. No browser gets a function's reply.
		{"GET /v2/invoke/default/hello", []string{"Origin", router}, http.StatusOK},
		{"GET /v2/invoke/default/hello", []string{"Sec-Fetch-Site", "none"}, http.StatusForbidden},
		{"GET /v2/invoke/default/hello", []string{"Sec-Fetch-Site", "same-origin"}, http.StatusForbidden},
	} {
		reply := a.call(c.line, "", c.headers...)
		testkit.Same(t, c.line+" with "+strings.Join(c.headers, " "), reply.status, c.status)
		testkit.Same(t, "who may read it", reply.header.Get("Access-Control-Allow-Origin"), "")
	}
}
