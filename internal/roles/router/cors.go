package router

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/fission-bundle/internal/roles/router/internal/routes"
	"example.com/fission-bundle/types"
)

// servePreflight answers OPTIONS for a route that has a CORS config, without calling its function.
func servePreflight(c *call, table *routes.Table) (served bool) {
	if c.r.Method != http.MethodOptions {
		return false
	}
	// The route that the real request would take decides. Failing that, any with a config says no.
	method := c.r.Header.Get("Access-Control-Request-Method")
	route := table.Match(c.r.Host, c.path, func(r *routes.Route) bool { return r.Allows(method) })
	if route == nil {
		route = table.Match(c.r.Host, c.path, func(r *routes.Route) bool { return r.Trigger.Spec.CORS != nil || r.Allows(http.MethodOptions) })
	}
	if route == nil || route.Trigger.Spec.CORS == nil || method == "" && route.Allows(http.MethodOptions) {
		return false
	}
	config, header := route.Trigger.Spec.CORS, c.w.Header()
	methods := config.AllowMethods
	if len(methods) == 0 {
		methods = route.Methods()
	}
	header.Add("Vary", "Access-Control-Request-Method, Access-Control-Request-Headers")
	if slices.Contains(methods, method) && allowOrigin(c, config) {
		header.Set("Access-Control-Allow-Methods", strings.Join(methods, ", "))
		headers := config.AllowHeaders
		if slices.Contains(headers, "*") { // Browsers take * literally when there are credentials.
			headers = c.r.Header.Values("Access-Control-Request-Headers")
		}
		setList(header, "Access-Control-Allow-Headers", headers)
		if age, err := time.ParseDuration(config.MaxAge); err == nil {
			header.Set("Access-Control-Max-Age", strconv.Itoa(int(age.Seconds())))
		}
	}
	c.w.WriteHeader(http.StatusNoContent)
	return true
}

// allowOrigin lets the caller's origin read the reply, the router's own errors included, if the
// config allows that origin.
func allowOrigin(c *call, config *types.CORSConfig) (allowed bool) {
	if config == nil {
		return false
	}
	header, origin := c.w.Header(), c.r.Header.Get("Origin")
	header.Add("Vary", "Origin")
	// With a config, the function has no say: these keys outrank its headers even with no value.
	header["Access-Control-Allow-Origin"], header["Access-Control-Allow-Credentials"] = nil, nil
	switch {
	case origin == "":
		return false
	case slices.Contains(config.AllowOrigins, "*"):
		origin = "*"
	case !slices.ContainsFunc(config.AllowOrigins, func(o string) bool { return strings.EqualFold(o, origin) }):
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	if config.AllowCredentials {
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	setList(header, "Access-Control-Expose-Headers", config.ExposeHeaders)
	return true
}

func setList(header http.Header, name string, values []string) {
	if len(values) > 0 {
		header.Set(name, strings.Join(values, ", "))
	}
}
