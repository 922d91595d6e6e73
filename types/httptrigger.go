package types

import (
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// HTTPTrigger is a route: it sends matching requests to a function.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ht,categories=fission
// +kubebuilder:printcolumn:name=Methods,type=string,JSONPath=`.spec.methods`
// +kubebuilder:printcolumn:name=Host,type=string,JSONPath=`.spec.host`,priority=1
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.relativeurl`
// +kubebuilder:printcolumn:name=Prefix,type=string,JSONPath=`.spec.prefix`
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionref.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type HTTPTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              HTTPTriggerSpec `json:"spec"`
	Status            Status          `json:"status,omitzero"`
}

// HTTPTriggerSpec says which requests a route takes, and where they go.
type HTTPTriggerSpec struct {
	// Host, if set, must equal the Host header, port included.
	Host string `json:"host,omitempty"`
	// RelativeURL matches a whole path. See [ParseTemplate].
	RelativeURL string `json:"relativeurl,omitempty"`
	// Prefix matches a path and all below it. It wins over RelativeURL.
	Prefix string `json:"prefix,omitempty"`
	// KeepPrefix shows the function the whole path, not only what follows the prefix.
	KeepPrefix bool `json:"keepPrefix,omitempty"`
	// Method is the older form of Methods. Both apply.
	Method            string            `json:"method,omitempty"`
	Methods           []string          `json:"methods,omitempty"`
	FunctionReference FunctionReference `json:"functionref"`
	CORS              *CORSConfig       `json:"corsConfig,omitempty"`
	// InvocationMode is "async" for a route whose calls are queued.
	InvocationMode string        `json:"invocationMode,omitempty"`
	CreateIngress  bool          `json:"createingress,omitempty"`
	IngressConfig  IngressConfig `json:"ingressconfig,omitzero"`
	RouteConfig    *RouteConfig  `json:"routeConfig,omitempty"`
}

// CORSConfig lets pages of other origins call a route.
type CORSConfig struct {
	// AllowOrigins holds a scheme and host each, or "*".
	AllowOrigins     []string `json:"allowOrigins,omitempty"`
	AllowMethods     []string `json:"allowMethods,omitempty"`
	AllowHeaders     []string `json:"allowHeaders,omitempty"`
	ExposeHeaders    []string `json:"exposeHeaders,omitempty"`
	AllowCredentials bool     `json:"allowCredentials,omitempty"`
	// MaxAge is a duration, such as "10m".
	MaxAge string `json:"maxAge,omitempty"`
}

// IngressConfig describes the Ingress that CreateIngress asks for. It has no part in matching.
type IngressConfig struct {
	Annotations map[string]string `json:"annotations,omitempty"`
	Path        string            `json:"path,omitempty"`
	Host        string            `json:"host,omitempty"`
	TLS         string            `json:"tls,omitempty"`
}

// RouteConfig describes how a cluster exposes a route.
type RouteConfig struct {
	// Provider is ingress or gateway.
	Provider    string            `json:"provider,omitempty"`
	Hostnames   []string          `json:"hostnames,omitempty"`
	Path        string            `json:"path,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	TLS         string            `json:"tls,omitempty"`
	Gateway     *GatewayConfig    `json:"gateway,omitempty"`
}

// GatewayConfig lists the gateways that a route attaches to.
type GatewayConfig struct {
	ParentRefs []GatewayReference `json:"parentRefs,omitempty"`
}

// GatewayReference names a gateway's listener.
type GatewayReference struct {
	Name        string `json:"name"`
	Namespace   string `json:"namespace,omitempty"`
	SectionName string `json:"sectionName,omitempty"`
	Port        int32  `json:"port,omitempty"`
}

// AllMethods is the union of Methods and Method, in order.
func (s *HTTPTriggerSpec) AllMethods() []string {
	methods := slices.Clone(s.Methods)
	if s.Method != "" {
		methods = append(methods, s.Method)
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// Observed implements [Resource].
func (t *HTTPTrigger) Observed() *Status { return &t.Status }

// Validate implements [Resource].
func (t *HTTPTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	s := &t.Spec
	switch {
	case s.Prefix != "":
		c.routePath(spec.Child("prefix"), s.Prefix)
		if strings.ContainsAny(s.Prefix, "{}") {
			c.invalid(spec.Child("prefix"), s.Prefix, "a prefix cannot hold parameters; use a relativeurl such as /a/{id}/{rest:.*}")
		}
	case s.RelativeURL != "":
		c.routePath(spec.Child("relativeurl"), s.RelativeURL)
	default:
		c.require(spec.Child("relativeurl"), "", "give a relativeurl or a prefix")
	}
	if strings.ContainsAny(s.Host, "/ \t\r\n") {
		c.invalid(spec.Child("host"), s.Host, "must be a host name, with a port if callers send one, and no scheme or path")
	}
	c.method(spec.Child("method"), s.Method)
	for i, method := range s.Methods {
		c.require(spec.Child("methods").Index(i), method, "")
		c.method(spec.Child("methods").Index(i), method)
	}
	c.functionReference(spec.Child("functionref"), &s.FunctionReference)
	oneOf(c, spec.Child("invocationMode"), s.InvocationMode, "sync", "async")
	if s.CORS != nil {
		c.cors(spec.Child("corsConfig"), s.CORS)
	}
	if s.RouteConfig != nil {
		oneOf(c, spec.Child("routeConfig", "provider"), s.RouteConfig.Provider, "ingress", "gateway")
	}
	return c.errs
}

func (c *checker) method(at *field.Path, method string) {
	oneOf(c, at, method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE")
}

func (c *checker) routePath(at *field.Path, path string) {
	parts, err := ParseTemplate(path)
	switch {
	case !strings.HasPrefix(path, "/"):
		c.invalid(at, path, "must start with /")
	case err != nil:
		c.invalid(at, path, err.Error())
	case slices.ContainsFunc(parts, func(p TemplatePart) bool { return strings.ContainsAny(p.Literal, "?#") }):
		c.invalid(at, path, "must be a path alone; the query reaches the function by itself")
	case slices.Contains(strings.Split(path, "/"), ".."):
		c.invalid(at, path, "must not have a .. segment")
	case slices.Contains([]string{"/router-healthz", "/readyz", "/_version", "/auth/login"}, path),
		strings.HasPrefix(path+"/", "/fission-function/"):
		c.invalid(at, path, "is reserved for the router; choose another path")
	}
}

func (c *checker) cors(at *field.Path, config *CORSConfig) {
	for i, origin := range config.AllowOrigins {
		if origin == "*" {
			if config.AllowCredentials {
				c.forbid(at.Child("allowCredentials"), "browsers refuse credentials with origin *; list the origins")
			}
		} else if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) {
			c.invalid(at.Child("allowOrigins").Index(i), origin, "must be * or a scheme and host, such as https://example.com")
		}
	}
	for i, method := range config.AllowMethods {
		c.method(at.Child("allowMethods").Index(i), method)
	}
	if age, err := time.ParseDuration(config.MaxAge); config.MaxAge != "" && (err != nil || age < 0) {
		c.invalid(at.Child("maxAge"), config.MaxAge, "must be a duration, such as 10m")
	}
}
