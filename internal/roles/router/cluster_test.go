//go:build cluster

package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/ingress"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/internal/store/crd"
	"example.com/fission-bundle/internal/store/crd/crdtest"
	"example.com/fission-bundle/internal/testkit"
)

// site is a cluster with routers and no other role.
type site struct {
	*crdtest.Cluster
	client *client.Client
}

func TestOnKubernetes(t *testing.T) {
	cluster := crdtest.Start(t, "a", "b")
	s := site{cluster, client.Over(crd.New(cluster.Cluster, []string{"a", "b"}))}
	for name, test := range map[string]func(*testing.T, site){
		"a duplicate is shadowed until the holder goes": shadowing,
		"of routes made within a second the older wins": sameSecond,
		"an Ingress follows its route":                  ingressLifeCycle,
		"Ingresses catch up after no router ran":        ingressCatchUp,
		"a failed Ingress is a condition":               ingressFailure,
	} {
		cluster.Run(t, name, func(t *testing.T) {
			t.Cleanup(func() { s.Kubectl(t, "", "delete", "ingress", "--all", "-n", crdtest.Namespace) })
			for _, namespace := range []string{"a", "b"} {
				s.Kubectl(t, `{"apiVersion": "fission.io/v1", "kind": "Function", "metadata": {"name": "hello"}}`, "apply", "-n", namespace, "-f", "-")
			}
			test(t, s)
		})
	}
}

// start runs three routers until stop is called or the test ends.
func (s site) start(t *testing.T) (routers []*Router, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	log := slog.New(slog.DiscardHandler)
	for range 3 {
		m := mirror.New(s.client, log)
		r := New(Config{
			Mirror: m, Log: log,
			Dial:      func(context.Context) (lease.Conn, error) { return nil, errors.New("there is no pool manager") },
			Ingresses: ingress.New(ingress.Config{Cluster: s.Cluster.Cluster, Client: s.client, Service: "router", Log: log}),
		})
		running.Go(func() { _ = m.Run(ctx) })
		running.Go(func() { _ = r.Run(ctx) })
		routers = append(routers, r)
	}
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return routers, stop
}

// apply takes a route as NAMESPACE/NAME, and the fields of its spec in YAML's flow style.
func (s site) apply(t *testing.T, route, spec string) {
	t.Helper()
	namespace, name, _ := strings.Cut(route, "/")
	s.Kubectl(t, fmt.Sprintf("apiVersion: fission.io/v1\nkind: HTTPTrigger\nmetadata: {name: %s}\nspec: {functionref: {name: hello}, %s}", name, spec),
		"apply", "-n", namespace, "-f", "-")
}

// await waits for a route's current status to have a condition, as in "Ready False Reason message".
// Only the start of that text is compared, and "none" stands for no condition.
func (s site) await(t *testing.T, route, want string) {
	t.Helper()
	namespace, name, _ := strings.Cut(route, "/")
	conditionType, _, _ := strings.Cut(want, " ")
	testkit.Eventually(t, func() error {
		trigger, err := s.client.HTTPTriggers(namespace).Get(t.Context(), name)
		testkit.Must(t, err)
		got := conditionType + " none"
		if c := meta.FindStatusCondition(trigger.Status.Conditions, conditionType); c != nil {
			got = fmt.Sprintf("%s %s %s %s", c.Type, c.Status, c.Reason, c.Message)
		}
		if trigger.Status.ObservedGeneration != trigger.Generation || !strings.HasPrefix(got, want) {
			return fmt.Errorf("%s has %q at generation %d of %d, want %q", route, got, trigger.Status.ObservedGeneration, trigger.Generation, want)
		}
		return nil
	})
}

func awaitMatch(t *testing.T, routers []*Router, method, path, want string) {
	t.Helper()
	for _, r := range routers {
		testkit.Eventually(t, func() error {
			route := r.triggers.table.Load().Match("", path, func(r *routes.Route) bool { return r.Allows(method) })
			if route == nil || route.Trigger.Name != want {
				return fmt.Errorf("%s %s matches %+v, want %s", method, path, route, want)
			}
			return nil
		})
	}
}

func shadowing(t *testing.T, s site) {
	routers, _ := s.start(t)
	s.apply(t, "a/first", `relativeurl: "/x/{id}", methods: [GET]`)
	s.apply(t, "b/second", `relativeurl: "/x/{name}", methods: [GET]`)
	s.apply(t, "b/third", `relativeurl: "/x/{id}", methods: [GET, PUT]`)
	s.await(t, "a/first", "Ready True")
	s.await(t, "b/second", `RouteAdmitted False RouteConflict route "first" in namespace "a" already serves GET /x/{};`)
	s.await(t, "b/third", `Ready False RouteConflict route "first"`)
	s.await(t, "b/third", "RouteAdmitted True")
	awaitMatch(t, routers, "GET", "/x/1", "first")
	awaitMatch(t, routers, "PUT", "/x/1", "third")

	s.Kubectl(t, "", "delete", "ht", "first", "-n", "a")
	s.await(t, "b/second", "Ready True")
	s.await(t, "b/third", `Ready False RouteConflict route "second" in namespace "b"`)
	awaitMatch(t, routers, "GET", "/x/1", "second")
	s.apply(t, "b/second", `relativeurl: /y, methods: [GET]`)
	s.await(t, "b/third", "Ready True")
}

func sameSecond(t *testing.T, s site) {
	s.apply(t, "a/model", `relativeurl: /model, methods: [GET]`)
	route, err := s.client.HTTPTriggers("a").Get(t.Context(), "model")
	testkit.Must(t, err)
	for _, name := range []string{"z", "y", "x", "w"} { // A second can end between two of them, but not between each.
		route.Name, route.Spec.RelativeURL = name, "/p/{id:"+name+"|.+}"
		_, err := s.client.HTTPTriggers("a").Create(t.Context(), route)
		testkit.Must(t, err)
	}
	routers, _ := s.start(t)
	for _, name := range []string{"z", "y", "x"} {
		s.await(t, "a/w", "Ready True")
		awaitMatch(t, routers, "GET", "/p/1", name)
		testkit.Must(t, s.client.HTTPTriggers("a").Delete(t.Context(), name, metav1.Preconditions{}))
	}
}

// awaitIngresses waits for the Ingresses to be these, each as "NAME GENERATION HOST,TYPE,PATH,SERVICE:PORT... SECRET".
func (s site) awaitIngresses(t *testing.T, want ...string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		list, err := s.Ingresses(crdtest.Namespace).List(t.Context(), metav1.ListOptions{})
		testkit.Must(t, err)
		var got []string
		for _, item := range list.Items {
			line := fmt.Sprint(item.Name, " ", item.Generation)
			for _, rule := range item.Spec.Rules {
				path := rule.HTTP.Paths[0]
				line += fmt.Sprintf(" %s,%s,%s,%s:%s", rule.Host, *path.PathType, path.Path, path.Backend.Service.Name, path.Backend.Service.Port.Name)
			}
			for _, tls := range item.Spec.TLS {
				line += fmt.Sprint(" ", tls.SecretName, tls.Hosts)
			}
			got = append(got, line)
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			return fmt.Errorf("got Ingresses %q, want %q", got, want)
		}
		return nil
	})
}

// The generations show that the routers write each change once between them.
func ingressLifeCycle(t *testing.T, s site) {
	s.start(t)
	s.apply(t, "a/web", `relativeurl: "/u/{id}", method: GET, createingress: true, ingressconfig: {host: "*", path: "/u/{id}", annotations: {old: "1"}}`)
	s.apply(t, "b/web", `prefix: /b, method: GET, routeConfig: {provider: ingress, hostnames: [x.example, y.example], tls: cert}`)
	s.await(t, "a/web", "IngressReady True")
	s.await(t, "a/web", "FieldsIgnored none")
	s.await(t, "b/web", "FieldsIgnored none")
	const other = "web.b 1 x.example,Prefix,/b,router:http y.example,Prefix,/b,router:http cert[x.example y.example]"
	s.awaitIngresses(t, "web.a 1 ,Prefix,/u,router:http", other)

	s.Kubectl(t, "", "patch", "ingress", "web.a", "-n", crdtest.Namespace, "-p",
		`{"metadata": {"annotations": {"theirs": "1"}}, "spec": {"ingressClassName": "usual"}}`)
	s.apply(t, "a/web", `relativeurl: /v, method: GET, createingress: true, ingressconfig: {host: a.example, annotations: {new: "1"}}`)
	s.awaitIngresses(t, "web.a 3 a.example,Exact,/v,router:http", other)
	updated, err := s.Ingresses(crdtest.Namespace).Get(t.Context(), "web.a")
	testkit.Must(t, err)
	testkit.Same(t, "annotations", updated.Annotations, map[string]string{"new": "1", "theirs": "1", "fission.io/route-annotations": "new"})
	testkit.Same(t, "class", updated.Spec.IngressClassName, new("usual"))

	s.Kubectl(t, "", "delete", "ingress", "web.a", "-n", crdtest.Namespace, "--wait=false")
	s.awaitIngresses(t, "web.a 1 a.example,Exact,/v,router:http", other)

	s.apply(t, "a/web", `relativeurl: /v, method: GET, routeConfig: {provider: gateway}`)
	s.await(t, "a/web", "FieldsIgnored True")
	s.await(t, "a/web", "IngressReady none")
	s.awaitIngresses(t, other)
	s.Kubectl(t, "", "delete", "ht", "web", "-n", "b")
	s.awaitIngresses(t)
}

func ingressCatchUp(t *testing.T, s site) {
	_, stop := s.start(t)
	for _, name := range []string{"gone", "kept", "off"} {
		s.apply(t, `a/x-`+name, "method: GET, createingress: true, relativeurl: /"+name)
		s.await(t, "a/x-"+name, "IngressReady True")
	}
	stop()
	s.Kubectl(t, "", "delete", "ht", "x-gone", "-n", "a")
	s.apply(t, "a/x-off", "method: GET, relativeurl: /off")
	s.apply(t, "a/x-new", "method: GET, createingress: true, relativeurl: /new")
	s.start(t)
	s.awaitIngresses(t, "x-kept.a 1 ,Exact,/kept,router:http", "x-new.a 1 ,Exact,/new,router:http")
}

func ingressFailure(t *testing.T, s site) {
	s.start(t)
	s.apply(t, "a/web", `relativeurl: /a, method: GET, createingress: true, ingressconfig: {annotations: {"a a": ""}}`)
	s.await(t, "a/web", `IngressReady False IngressFailed its Ingress cannot be written: Ingress.networking.k8s.io "web.a" is invalid`)
	s.await(t, "a/web", "Ready False IngressFailed")
	s.await(t, "a/web", "RouteAdmitted True")

	s.Kubectl(t, "", "create", "ingress", "web.b", "-n", crdtest.Namespace, "--rule", "/theirs=shop:http")
	s.apply(t, "b/web", `relativeurl: /b, method: GET, createingress: true`)
	s.await(t, "b/web", `IngressReady False IngressFailed its Ingress cannot be written: an Ingress named "web.b"`)
	s.awaitIngresses(t, "web.b 1 ,Exact,/theirs,shop:http")
	s.Kubectl(t, "", "delete", "ingress", "web.b", "-n", crdtest.Namespace, "--wait=false")
	s.await(t, "b/web", "Ready True")

	s.apply(t, "a/web", `relativeurl: /a, method: GET, createingress: true`)
	s.await(t, "a/web", "Ready True")
	s.awaitIngresses(t, "web.a 1 ,Exact,/a,router:http", "web.b 1 ,Exact,/b,router:http")
}
