package route

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

// removal is Fission's value for taking an Ingress setting away.
const removal = "-"

// exposureSettings say how a cluster's Ingress or gateway leads to a route.
func exposureSettings() settings {
	config := func(r *types.HTTPTrigger) *types.RouteConfig { return setting.Ensure(&r.Spec.RouteConfig) }
	return settings{
		setting.Switch("createingress", "make an Ingress for the route", func(r *types.HTTPTrigger, on bool) { r.Spec.CreateIngress = on }),
		setting.Parsed("ingressrule", "the Ingress's rule, as `HOST=PATH`; - restores any host and the route's path", setIngressRule),
		setting.Repeated("ingressannotation", "annotate the Ingress, as `KEY=VALUE`; - removes all", annotateIngress),
		setting.Text("ingresstls", "the `SECRET` with the Ingress's certificate; - removes it", func(r *types.HTTPTrigger, secret string) {
			r.Spec.IngressConfig.TLS = strings.TrimPrefix(secret, removal)
		}),
		setting.Text("route-provider", "expose the route through this `PROVIDER`: ingress or gateway", func(r *types.HTTPTrigger, name string) {
			config(r).Provider = name
		}),
		setting.Repeated("route-host", "a `HOST` that the provider serves the route at", func(r *types.HTTPTrigger, hosts []string) error {
			config(r).Hostnames = setting.SplitCommas(hosts)
			return nil
		}),
		setting.Text("route-path", "the `PATH` that the provider serves the route at", func(r *types.HTTPTrigger, path string) { config(r).Path = path }),
		setting.Repeated("route-annotation", "annotate the provider's object, as `KEY=VALUE`; KEY- removes it", func(r *types.HTTPTrigger, pairs []string) error {
			return setting.MergePairs(&config(r).Annotations, pairs)
		}),
		setting.Text("route-tls", "the `SECRET` with the provider's certificate", func(r *types.HTTPTrigger, secret string) { config(r).TLS = secret }),
		setting.Repeated("gateway", "a gateway to attach to, as `[NAMESPACE/]NAME`", func(r *types.HTTPTrigger, names []string) error {
			config(r).Gateway = parseGateways(setting.SplitCommas(names))
			return nil
		}),
	}
}

func setIngressRule(route *types.HTTPTrigger, rule string) error {
	host, path, _ := strings.Cut(rule, "=")
	if rule == removal {
		host = ""
	} else if host == "" || path == "" {
		return fmt.Errorf("%q is not HOST=PATH, such as example.com=/hello", rule)
	}
	route.Spec.IngressConfig.Host, route.Spec.IngressConfig.Path = host, path
	return nil
}

// completeIngressRule fills in Fission's default: any host, at the route's own path.
func completeIngressRule(route *types.HTTPTrigger) {
	rule := &route.Spec.IngressConfig
	rule.Host, rule.Path = cmp.Or(rule.Host, "*"), cmp.Or(rule.Path, path(route))
}

func annotateIngress(route *types.HTTPTrigger, pairs []string) error {
	if len(pairs) > 0 && pairs[0] == removal {
		route.Spec.IngressConfig.Annotations, pairs = nil, pairs[1:]
	}
	return setting.MergePairs(&route.Spec.IngressConfig.Annotations, pairs)
}

func parseGateways(names []string) *types.GatewayConfig {
	if len(names) == 0 {
		return nil
	}
	gateways := &types.GatewayConfig{}
	for _, name := range names {
		gateway := types.GatewayReference{Name: name}
		if namespace, name, ok := strings.Cut(name, "/"); ok {
			gateway = types.GatewayReference{Namespace: namespace, Name: name}
		}
		gateways.ParentRefs = append(gateways.ParentRefs, gateway)
	}
	return gateways
}
