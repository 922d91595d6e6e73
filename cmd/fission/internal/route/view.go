package route

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

func view() resource.View[*types.HTTPTrigger] {
	return resource.View[*types.HTTPTrigger]{
		Columns: []output.Column[*types.HTTPTrigger]{
			output.Col("METHOD", func(r *types.HTTPTrigger) any { return methods(r) }),
			output.Col("URL", func(r *types.HTTPTrigger) any { return path(r) }),
			output.Col("FUNCTION(s)", func(r *types.HTTPTrigger) any { return functions(r) }),
			output.Col("INGRESS", func(r *types.HTTPTrigger) any { return r.Spec.CreateIngress }),
			output.Col("HOST", func(r *types.HTTPTrigger) any { return cmp.Or(r.Spec.Host, r.Spec.IngressConfig.Host) }),
			output.Col("PATH", func(r *types.HTTPTrigger) any { return r.Spec.IngressConfig.Path }),
			output.Col("TLS", func(r *types.HTTPTrigger) any { return r.Spec.IngressConfig.TLS }),
			output.Col("ANNOTATIONS", func(r *types.HTTPTrigger) any { return output.Pairs(r.Spec.IngressConfig.Annotations) }),
			resource.ReadyColumn[*types.HTTPTrigger](),
		},
		Wide: []output.Column[*types.HTTPTrigger]{
			output.Col("PREFIX", func(r *types.HTTPTrigger) any { return r.Spec.Prefix != "" }),
		},
	}
}

// Describe says in a line how to call a route, at a router whose URL may be unknown.
func Describe(route *types.HTTPTrigger, routerURL string) string {
	line := methods(route) + " " + strings.TrimRight(routerURL, "/") + path(route)
	if route.Spec.Prefix != "" {
		line += " and below"
	}
	if route.Spec.Host != "" {
		line += ", with Host: " + route.Spec.Host
	}
	if target := &route.Spec.FunctionReference; target.Type == types.ReferenceByWeights {
		line += ", split " + functions(route)
	} else if target.Alias != "" || target.Version != "" {
		line += ", to " + functions(route)
	}
	return line
}

// Announce tells a person at a terminal how to call a new route.
func Announce(ctx context.Context, call *command.Call, route *types.HTTPTrigger) {
	if !call.Terminal {
		return
	}
	// The route is live, so failing to learn the router's address is no reason to fail.
	if info, err := call.Platform.Info(ctx); err == nil && info.RouterURL != "" {
		call.Hintf("Serving %s", Describe(route, info.RouterURL))
	}
}

func methods(route *types.HTTPTrigger) string { return strings.Join(route.Spec.AllMethods(), ",") }

func path(route *types.HTTPTrigger) string { return cmp.Or(route.Spec.Prefix, route.Spec.RelativeURL) }

func functions(route *types.HTTPTrigger) string {
	target := &route.Spec.FunctionReference
	if target.Type != types.ReferenceByWeights {
		return versiontext.Callee(target)
	}
	return output.Join(target.Names(), ",", func(name string) string { return fmt.Sprintf("%s:%d", name, target.FunctionWeights[name]) })
}
