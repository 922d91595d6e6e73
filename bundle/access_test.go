package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	routesFile = "testdata/routes.txt"
	anyMethod  = "*"
	// declaredRoute stands for all that users declare.
	declaredRoute = "/declared"
	fetcherToken  = "the fetcher's"
	rightLogin    = `{"username": "ann", "password": "a long password"}`
)

// route is a line of routesFile.
type route struct{ listener, method, path string }

func (r route) String() string { return r.listener + " " + r.method + " " + r.path }

// listedRoutes returns who may call each route.
func listedRoutes(t *testing.T) map[route][]string {
	content, err := os.ReadFile(routesFile)
	testkit.Must(t, err)
	listed := map[route][]string{}
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) == 4 && words[0] != "#" {
			listed[route{words[0], words[1], words[2]}] = strings.Split(words[3], ",")
		} else if len(words) > 0 && words[0] != "#" {
			t.Fatalf("%s: %q is not LISTENER METHOD PATH CALLERS", routesFile, line)
		}
	}
	return listed
}

// routesOf asks a listener's own handler.
func routesOf(t *testing.T, name string, handler http.Handler) (routes []route) {
	if public, isRouter := handler.(publicRoutes); isRouter {
		for _, path := range append(slices.Clone(public.OwnPaths()), declaredRoute) {
			routes = append(routes, route{name, anyMethod, path})
		}
		return append(routes, route{name, http.MethodGet, "/"})
	}
	methods := map[string][]string{}
	testkit.Must(t, chi.Walk(handler.(chi.Routes), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		methods[path] = append(methods[path], method)
		return nil
	}))
	for path, taken := range methods {
		if slices.Contains(taken, http.MethodTrace) { // Nothing asks for that by name.
			taken = []string{anyMethod}
		}
		for _, method := range taken {
			routes = append(routes, route{name, method, path})
		}
	}
	return routes
}

// startWired is Run for a test that looks inside.
func startWired(t *testing.T, config Config) *bundle {
	testkit.Must(t, config.check())
	b := newBundle(config.withDefaults())
	t.Cleanup(b.release)
	testkit.Must(t, b.wire(t.Context()))
	ended := make(chan error, 1)
	go func() { ended <- b.run(t.Context()) }()
	t.Cleanup(func() { testkit.Must(t, <-ended) })
	return b
}

// startListeners runs each program that listens, and returns the platform among them.
func startListeners(t *testing.T) (*bundle, map[string]listener) {
	dir := t.TempDir()
	accounts := filepath.Join(dir, "accounts")
	testkit.Must(t, os.WriteFile(accounts, []byte("ann:a long password"), 0o600))
	b := startWired(t, Config{
		DataDir: filepath.Join(dir, "data"), APIServerAddr: "127.0.0.1:0", RouterAddr: "127.0.0.1:0", Sandbox: "off", Access: Access{RouterLoginFile: accounts},
	})
	<-b.serving
	listeners := maps.Clone(b.listeners)
	listeners["logger"] = startWired(t, Config{
		Roles: []Role{Logger}, DataDir: t.TempDir(), NodeLogs: NodeLogs{Dir: t.TempDir()}, StorageURL: b.urls.internal, TokenFile: filepath.Join(b.DataDir, "role-token"),
	}).listeners["internal"]

	runtime := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(runtime.Close)
	for name, builds := range map[string]bool{"fetcher": false, "builder-fetcher": true} {
		settings, err := json.Marshal(sidecar.Settings{
			RuntimePort: runtime.Listener.Addr().(*net.TCPAddr).Port, CodeRoot: t.TempDir(), Builds: builds, TokenDigest: sidecar.Digest(fetcherToken),
		})
		testkit.Must(t, err)
		listeners[name] = startWired(t, Config{Roles: []Role{Fetcher}, FetcherSettings: string(settings)}).listeners["fetcher"]
		ask(t, http.MethodPost, listeners[name].url+sidecar.ReleasePath, fetcherToken, "", nil) // Else the preStop hook waits.
	}
	return b, listeners
}

// ask returns the status of a reply, and decodes its body into result, unless that is nil.
func ask(t *testing.T, method, url, token, body string, result any) int {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	testkit.Must(t, err)
	if request.Close = true; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer reply.Body.Close()
	if result != nil {
		content, _ := io.ReadAll(reply.Body) // What is cut off does not decode.
		if err := json.Unmarshal(content, result); err != nil {
			t.Fatalf("%s %s: %s: %s", method, url, reply.Status, content)
		}
	}
	return reply.StatusCode
}

// credentialsOf returns one of each kind, or a way to get one that is good only once.
func credentialsOf(t *testing.T, b *bundle) map[string]func() string {
	meta := metav1.ObjectMeta{Name: "caller"}
	fn, trigger := &types.Function{ObjectMeta: meta}, &types.HTTPTrigger{ObjectMeta: meta}
	fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "absent", "absent"
	fn, err := b.client.Functions("default").Create(t.Context(), fn)
	testkit.Must(t, err)
	trigger.Spec = types.HTTPTriggerSpec{RelativeURL: declaredRoute, Methods: []string{"GET", "POST"},
		FunctionReference: types.FunctionReference{Type: types.ReferenceByName, Name: "caller"}}
	testkit.Must(t, create(t.Context(), b.client, trigger))

	ticket := func() string {
		var ticket wire.Ticket
		ask(t, http.MethodPost, b.urls.apiserver+wire.TicketsPath, b.adminToken.Current(), "", &ticket)
		return ticket.Value
	}
	var opened struct{ Session string }
	ask(t, http.MethodPost, b.urls.apiserver+"/v2/dashboard/sessions", ticket(), "", &opened)
	var login wire.LoginToken
	ask(t, http.MethodPost, b.urls.router+wire.LoginPath, "", rightLogin, &login)
	link, err := b.archives.Link(depot.Stored(strings.Repeat("0", 64)))
	testkit.Must(t, err)
	function := functionapi.Caller{Namespace: "default", Name: fn.Name, UID: fn.UID}.Token(b.roleToken.Current())
	testkit.Eventually(t, func() error {
		ofRoute, ofFunction := ask(t, "GET", b.urls.router+declaredRoute, login.AccessToken, "", nil), ask(t, "GET", b.urls.internal+functionapi.Path+"/x", function, "", nil)
		if ofRoute == http.StatusNotFound || ofFunction == http.StatusUnauthorized {
			return fmt.Errorf("the router does not yet have the route (%d) and the function (%d)", ofRoute, ofFunction)
		}
		return nil
	})

	credentials := map[string]func() string{"ticket": ticket}
	for kind, credential := range map[string]string{
		"none": "", "made-up": "made-up", "admin": b.adminToken.Current(), "role": b.roleToken.Current(), "function": function,
		"session": opened.Session, "login": login.AccessToken, "fetcher": fetcherToken, "link": path.Base(link.URL), "password": "a long password",
	} {
		credentials[kind] = func() string { return credential }
	}
	return credentials
}

func TestEveryRouteRefusesAllButItsListedCallers(t *testing.T) {
	b, listeners := startListeners(t)
	listed, served := listedRoutes(t), sets.New[route]()
	for name, l := range listeners {
		served.Insert(routesOf(t, name, l.handler)...)
	}
	for r := range served.Difference(sets.KeySet(listed)) {
		t.Errorf("add to %s, with who may call it: %s", routesFile, r)
	}
	for r := range sets.KeySet(listed).Difference(served) {
		t.Errorf("%s has a route that is no longer served, which breaks its callers: %s", routesFile, r)
	}

	credentials, parameter := credentialsOf(t, b), regexp.MustCompile(`{\w+}|\*`)
	for r, callers := range listed {
		methods := []string{r.method}
		if r.method == anyMethod {
			methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
		}
		if r.path == wire.LoginPath {
			methods = []string{"POST"} // It answers a preflight, and takes nothing else.
		}
		for kind, credential := range credentials {
			for _, method := range methods {
				// Each credential is sent in every place where the route may look for one.
				given, body := credential(), rightLogin
				target := parameter.ReplaceAllString(strings.Replace(r.path, "{grant}", url.PathEscape(cmp.Or(given, "x")), 1), "x")
				if r.path == wire.LoginPath {
					body = fmt.Sprintf(`{"username": "ann", "password": %q}`, given)
				} else if r.path != wire.LoginRelayPath {
					body = ""
				}
				status := ask(t, method, listeners[r.listener].url+target, given, body, nil)
				refused := status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusMisdirectedRequest
				if allowed := slices.Contains(callers, kind) || slices.Equal(callers, []string{"public"}); refused == allowed {
					t.Errorf("%s is for %s, but answers %d to a %s with the credential %q", r, callers, status, method, kind)
				}
			}
		}
	}
}
