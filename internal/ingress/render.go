package ingress

import (
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// ownAnnotations lists the annotations that came from the route, so that others' are left alone.
const ownAnnotations = "fission.io/route-annotations"

var (
	// plainSegment needs no escaping, so every controller reads it alike.
	plainSegment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\.*[\w~-][\w.~-]*$`) })
	// parameter tells a template from a regular expression that counts, such as [0-9]{2}.
	parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[A-Za-z_]`) })
)

// nameOf cannot give two routes one name, since a namespace has no dot.
func nameOf(route mirror.Key) string { return route.Name + "." + route.Namespace }

func routeOf(name string) (route mirror.Key, ok bool) {
	route.Name, route.Namespace, ok = strings.Cut(name, ".") // Nor has a valid route.
	return route, ok
}

// Wanted reports whether a route, which may be nil, is to have an Ingress.
func (*Keeper) Wanted(route *types.HTTPTrigger) bool {
	return route != nil && (route.Spec.CreateIngress || provided(&route.Spec)) && mirror.Invalid(route) == nil
}

func provided(spec *types.HTTPTriggerSpec) bool {
	return spec.RouteConfig != nil && spec.RouteConfig.Provider == "ingress"
}

// Ignored says which of the settings that expose a route have no effect.
func (*Keeper) Ignored(spec *types.HTTPTriggerSpec) mirror.Ignored {
	if !provided(spec) {
		return mirror.Ignored{"routeConfig": spec.RouteConfig != nil}
	}
	return mirror.Ignored{"createingress": spec.CreateIngress, "routeConfig.gateway": spec.RouteConfig.Gateway != nil}
}

// settingsOf puts the older settings in the form of the newer, which win.
func settingsOf(spec *types.HTTPTriggerSpec) types.RouteConfig {
	if provided(spec) {
		return *spec.RouteConfig
	}
	older := spec.IngressConfig
	settings := types.RouteConfig{Path: older.Path, Annotations: older.Annotations, TLS: older.TLS}
	if older.Host != "" {
		settings.Hostnames = []string{older.Host}
	}
	return settings
}

func render(route *types.HTTPTrigger, service string) *networkingv1.Ingress {
	settings := settingsOf(&route.Spec)
	ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{
		Name:        nameOf(cache.MetaObjectToName(route)),
		Labels:      map[string]string{kube.ManagedByLabel: kube.ManagedBy, "triggerName": route.Name, "triggerNamespace": route.Namespace},
		Annotations: maps.Clone(settings.Annotations),
	}}
	metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, ownAnnotations, strings.Join(slices.Sorted(maps.Keys(settings.Annotations)), ","))

	path, pathType := pathOf(&route.Spec, settings.Path)
	toRouter := networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: path, PathType: &pathType,
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Name: "http"}}},
	}}}}
	hosts := hostsOf(&route.Spec, settings.Hostnames)
	for _, host := range hosts {
		ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: host, IngressRuleValue: toRouter})
	}
	if settings.TLS != "" {
		named := slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: named, SecretName: settings.TLS}}
	}
	return ingress
}

// hostsOf returns the host of each rule; the empty one takes any. With none given, it is the route's own.
func hostsOf(spec *types.HTTPTriggerSpec, given []string) (hosts []string) {
	if len(given) == 0 {
		own := spec.Host
		if host, _, err := net.SplitHostPort(own); err == nil {
			own = host
		}
		if net.ParseIP(strings.Trim(own, "[]")) != nil { // A rule cannot name an address.
			own = ""
		}
		given = []string{own}
	}
	for _, host := range given {
		if host == "*" {
			host = ""
		}
		hosts = append(hosts, strings.ToLower(host))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// pathOf returns the narrowest path that takes all of a route's requests. Another that is given, and
// is no template, is left for the controller to interpret. Fission's files repeat the route's own.
func pathOf(spec *types.HTTPTriggerSpec, given string) (string, networkingv1.PathType) {
	path, pathType := spec.RelativeURL, networkingv1.PathTypeExact
	if spec.Prefix != "" {
		path, pathType = spec.Prefix, networkingv1.PathTypePrefix
	}
	if given != "" && given != path {
		if !parameter().MatchString(given) {
			return given, networkingv1.PathTypeImplementationSpecific
		}
		path = given
	}
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i := 1; i < len(segments); i++ {
		if !plainSegment().MatchString(segments[i]) {
			return "/" + strings.Join(segments[1:i], "/"), networkingv1.PathTypePrefix
		}
	}
	return path, pathType
}
