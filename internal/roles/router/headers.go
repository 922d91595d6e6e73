package router

import (
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// outbound makes the head of the request that the function sees.
func (r *Router) outbound(c *call, fn *types.Function) *proxy.Request {
	keep := func(name string) bool { return !setByRouter(name) && (c.internal || !wire.Reserved(name)) }
	if c.replayed {
		keep = outlastsQueue
	}
	request := r.proxy.NewRequest(c.w, c.r, c.functionPath+c.query, keep, limitsOf(&fn.Spec))
	request.AddHeader("X-Fission-Function-Name", fn.Name)
	request.AddHeader("X-Fission-Function-Namespace", fn.Namespace)
	request.AddHeader("X-Fission-Function-Uid", string(fn.UID))
	request.AddHeader("X-Fission-Function-Resourceversion", fn.ResourceVersion)
	if c.replayed { // It has the rest from when it was accepted.
		return request
	}
	request.AddHeader(types.HeaderRequestID, c.id)
	request.AddHeader("X-Fission-Full-Url", c.fullURL(fn))
	if c.route != nil {
		c.route.Params(c.path, func(name, value string) {
			request.AddHeader(http.CanonicalHeaderKey("X-Fission-Params-"+name), value)
		})
	}
	r.addForwarding(request, c.r)
	return request
}

// fullURL is the path and query that were asked for. A call by name has Fission's form of them.
func (c *call) fullURL(fn *types.Function) string {
	if !c.internal || !strings.HasPrefix(c.path, wire.InvokePath) {
		return c.path + c.query
	}
	name := strings.TrimPrefix(fn.Namespace+"/"+fn.Name, "default/")
	if c.functionPath != "/" {
		name += c.functionPath
	}
	return wire.FunctionPath + "/" + name + c.query
}

// addForwarding says where the request came from. What the caller says of that counts only if the
// caller is a trusted proxy.
func (r *Router) addForwarding(request *proxy.Request, from *http.Request) {
	address, _, _ := net.SplitHostPort(from.RemoteAddr) // Listeners are TCP.
	address, _, _ = strings.Cut(address, "%")           // A zone means nothing elsewhere.
	var told http.Header
	if r.trusts(address) {
		told = from.Header
	}
	add := func(name, own string) {
		if values := told[name]; len(values) > 0 {
			own = strings.Join(values, ", ")
		}
		if own != "" {
			request.AddHeader(name, own)
		}
	}
	if earlier := told["X-Forwarded-For"]; earlier != nil {
		request.AddHeader("X-Forwarded-For", strings.Join(earlier, ", "), ", ", address)
	} else {
		request.AddHeader("X-Forwarded-For", address)
	}
	if from.TLS != nil {
		add("X-Forwarded-Proto", "https")
	} else {
		add("X-Forwarded-Proto", "http")
	}
	if told["X-Forwarded-Host"] != nil || told["Forwarded"] != nil {
		add("X-Forwarded-Host", "")
		add("Forwarded", "")
	} else {
		add("X-Forwarded-Host", from.Host)
		request.AddHeader("Forwarded", "host=", from.Host, ";")
	}
}

func (r *Router) trusts(peer string) bool {
	if len(r.config.TrustedProxies) == 0 {
		return false
	}
	address, _ := netip.ParseAddr(peer) // No prefix contains an invalid one.
	return slices.ContainsFunc(r.config.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(address.Unmap()) })
}

// setByRouter reports whether a header of the caller's must give way to the router's.
func setByRouter(name string) bool {
	switch name = wire.AsRuntimesSeeIt(name); name {
	case "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto",
		"X-Fission-Full-Url", types.HeaderRequestID, wire.HeaderCallerAuthorization, wire.HeaderReplayTarget, wire.HeaderInvokeMode:
		return true
	}
	return strings.HasPrefix(name, "X-Fission-Function-") || strings.HasPrefix(name, "X-Fission-Params-")
}

// Unprivileged keeps a call by name from passing for a trigger's delivery, or for one that was queued.
// Of the platform's headers it leaves those with which any caller may instruct the router.
func Unprivileged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.DeleteFunc(r.Header, func(name string, _ []string) bool {
			return wire.Reserved(name) && name != types.HeaderRequestID && name != wire.HeaderInvokeMode && name != wire.HeaderCallerAuthorization
		})
		next.ServeHTTP(w, r)
	})
}
