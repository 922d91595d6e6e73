package router

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/internal/version"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	healthPath  = "/router-healthz"
	readyPath   = "/readyz"
	versionPath = "/_version"
)

// ServePublic serves the declared routes, and the router's own paths. Only a login makes it need a credential.
func (r *Router) ServePublic(w http.ResponseWriter, request *http.Request) {
	c := newCall(w, request)
	if r.serveOwnPath(c) || !r.awaitReady(c, startPatience) {
		return
	}
	table := r.triggers.table.Load()
	if servePreflight(c, table) {
		return
	}
	route := table.Match(request.Host, c.path, func(route *routes.Route) bool { return route.Allows(request.Method) })
	if route == nil {
		r.serveUnmatched(c, table)
		return
	}
	trigger := route.Trigger
	allowOrigin(c, trigger.Spec.CORS)
	if !r.admits(c) {
		return
	}
	c.route, c.functionPath = route, route.FunctionPath(c.path)
	r.invoke(c, trigger.Namespace, &trigger.Spec.FunctionReference)
}

// OwnPaths are those that [Router.ServePublic] answers whatever the routes are.
func (r *Router) OwnPaths() []string { return r.ownPaths }

func ownPaths(config Config) []string {
	paths := []string{healthPath, versionPath, readyPath}
	if config.Login != nil { // Otherwise it may lie below a function's prefix.
		paths = append(paths, wire.LoginPath)
	}
	return paths
}

func (r *Router) serveOwnPath(c *call) (served bool) {
	if !slices.Contains(r.ownPaths, c.path) {
		return false
	}
	switch c.path {
	case healthPath:
		fmt.Fprintln(c.w, "ok")
	case versionPath:
		_ = httpapi.WriteJSON(c.w, http.StatusOK, map[string]string{"version": version.String()}) // Strings always encode.
	case readyPath:
		if r.awaitReady(c, 0) {
			fmt.Fprintln(c.w, "ok")
		}
	case wire.LoginPath:
		r.serveLogin(c)
	}
	return true
}

func (r *Router) serveUnmatched(c *call, table *routes.Table) {
	var allowed []string
	table.Match(c.r.Host, c.path, func(route *routes.Route) bool {
		allowed = append(allowed, route.Methods()...)
		return false
	})
	slices.Sort(allowed)
	switch methods := strings.Join(slices.Compact(allowed), ", "); {
	case methods == "" && c.path == "/" && (c.r.Method == http.MethodGet || c.r.Method == http.MethodHead):
		fmt.Fprintln(c.w, "ok") // Load balancers probe it.
	case !r.admits(c): // A stranger is not told which routes there are.
	case methods != "":
		c.w.Header().Set("Allow", methods)
		r.turnAway(c, http.StatusMethodNotAllowed, reasonWrongMethod, fmt.Sprintf("%s takes %s, not %s", c.path, methods, c.r.Method))
	default:
		r.turnAway(c, http.StatusNotFound, reasonNoRoute, "no route matches "+c.path+"; see: fission route list")
	}
}

// ServeInternal serves functions by name, with no route: at /v2/invoke/NAMESPACE/NAME[/REST], and at
// Fission's /fission-function/[NAMESPACE/]NAME[/REST]. Whoever mounts it checks the caller's
// credential, which the function does not get to see, and puts [Unprivileged] before all callers but the roles.
func (r *Router) ServeInternal(w http.ResponseWriter, request *http.Request) {
	c := newCall(w, request)
	if !r.awaitReady(c, startPatience) {
		return
	}
	c.internal = true
	if c.isDelivery() { // A trigger must not take its function's failure for the platform's.
		w.Header()[types.HeaderComponent] = nil
	}
	request.Header["Authorization"] = request.Header[wire.HeaderCallerAuthorization]

	path, namespaced := strings.CutPrefix(c.path, wire.InvokePath)
	if !namespaced {
		path = r.withNamespace(strings.TrimPrefix(path, wire.FunctionPath))
	}
	namespace, path := cutSegment(path)
	name, path := cutSegment(path)
	ref := parseReference(name)
	c.functionPath = cmp.Or(path, "/")
	if unmarked, marked := strings.CutPrefix(namespace, wire.ReplayMark); marked && c.isDelivery() {
		namespace, c.replayed = unmarked, true
		c.restoreTarget()
	}
	r.invoke(c, namespace, &ref)
}

// withNamespace puts in the default namespace, which Fission's paths leave out. A path that reads
// both ways is taken to have a namespace.
func (r *Router) withNamespace(path string) string {
	first, rest := cutSegment(path)
	second, _ := cutSegment(rest)
	if second == "" || !r.exists(first, second) && r.exists(metav1.NamespaceDefault, first) {
		return "/" + metav1.NamespaceDefault + path
	}
	return path
}

func (r *Router) exists(namespace, segment string) bool {
	return r.resolver.Check(namespace, &types.FunctionReference{Name: parseReference(segment).Name}) == nil
}

// cutSegment splits /a/b into a and /b.
func cutSegment(path string) (segment, rest string) {
	path = strings.TrimPrefix(path, "/")
	segment, _, _ = strings.Cut(path, "/")
	return segment, path[len(segment):]
}

// parseReference reads NAME, NAME:ALIAS or NAME:VERSION.
func parseReference(segment string) types.FunctionReference {
	name, qualifier, _ := strings.Cut(segment, ":")
	if types.IsVersionName(name, qualifier) {
		return types.FunctionReference{Name: name, Version: qualifier}
	}
	return types.FunctionReference{Name: name, Alias: qualifier}
}
