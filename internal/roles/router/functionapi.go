package router

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// publisher is what the router needs of the topics.
type publisher interface {
	ServePublish(w http.ResponseWriter, r *http.Request, namespace, topic string) error
}

// ServeFunctions serves what functions ask with their own tokens, which it checks: POST /topics/NAME,
// and /functions/NAME[/REST], both in the caller's namespace.
func (r *Router) ServeFunctions(w http.ResponseWriter, request *http.Request) {
	httpapi.Handle(r.config.Log, func(http.ResponseWriter, *http.Request) error {
		c := newCall(w, request)
		if !r.awaitReady(c, startPatience) {
			return nil
		}
		caller, known := r.callerOf(request)
		if !known {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return store.Errorf(http.StatusUnauthorized, metav1.StatusReasonUnauthorized,
				`the token is missing or wrong, or its function has been deleted; send "Authorization: Bearer TOKEN", with the token in %s`, functionapi.TokenVariable)
		}
		collection, path := cutSegment(strings.TrimPrefix(c.path, functionapi.Path))
		name, path := cutSegment(path)
		switch {
		case collection == "functions" && name != "":
			r.callPeer(c, caller.Namespace, name, path)
			return nil
		case collection != "topics" || name == "" || path != "":
			return httpapi.NotFoundf("there is nothing at %s; below %s are /topics/NAME and /functions/NAME", c.path, functionapi.URLVariable)
		case request.Method != http.MethodPost:
			w.Header().Set("Allow", http.MethodPost)
			return store.Errorf(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "a function can only publish to a topic, with POST")
		}
		topic, _ := url.PathUnescape(name) // The server has parsed the path.
		return r.config.Topics.ServePublish(w, request, caller.Namespace, topic)
	})(w, request)
}

func (r *Router) callerOf(request *http.Request) (caller functionapi.Caller, known bool) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	caller, valid := functionapi.Verify(token, r.config.Key)
	if !valid || !strings.EqualFold(scheme, "Bearer") {
		return caller, false
	}
	fn, problem := r.resolver.Resolve(caller.Namespace, &types.FunctionReference{Name: caller.Name})
	return caller, problem == nil && fn.UID == caller.UID
}

// callPeer is not an internal call, so a function cannot pass for a trigger.
func (r *Router) callPeer(c *call, namespace, name, path string) {
	c.r.Header["Authorization"] = c.r.Header[wire.HeaderCallerAuthorization]
	c.path = wire.FunctionPath + "/" + strings.TrimPrefix(namespace+"/"+name, metav1.NamespaceDefault+"/") + path
	c.functionPath = cmp.Or(path, "/")
	ref := parseReference(name)
	r.invoke(c, namespace, &ref)
}
