// Package apiserver is Fission's REST API over the typed client. It keeps no state.
package apiserver

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/apiserver/internal/apidocs"
	"example.com/fission-bundle/internal/roles/apiserver/internal/dashboard"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// poolManager is what the apiserver needs of the pool manager.
type poolManager interface {
	Sync(context.Context, mirror.Change) error
	Instances(context.Context, wire.InstanceFilter) ([]wire.Instance, error)
	Checks(context.Context) ([]wire.Check, error)
	Traffic(context.Context, wire.TrafficQuery) (wire.Traffic, error)
}

// Config is what the apiserver needs.
type Config struct {
	Client *client.Client
	// Tokens are the bearer tokens that are accepted.
	Tokens      []*tokens.Ring
	PoolManager poolManager
	Archives    archiveStore
	// Logs is nil if no storage role is known.
	Logs logStore
	// Mounts add routes that need a token: those of topics, asynchronous calls, dead letters, backups and the router's login.
	Mounts      []func(chi.Router, *slog.Logger)
	CheckBroker func(context.Context) wire.Check
	// DataDir has the store. It is empty on Kubernetes.
	DataDir string
	// Invoke is a router's internal handler.
	Invoke http.Handler
	// RouterURL is where functions are served, if that is known.
	RouterURL string
	// Stopping is closed at shutdown. It ends the watches, which would otherwise hold that up.
	Stopping <-chan struct{}
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

type server struct{ Config }

// New returns the handler of the whole API. Only /healthz, /readyz and the dashboard's files need no credential.
func New(config Config) http.Handler {
	s := &server{config}
	mux := chi.NewRouter()
	mux.Use(countRequests(config.Metrics), s.refuseOtherOrigins)
	mux.NotFound(s.handle(notFound))
	mux.MethodNotAllowed(s.handle(func(_ http.ResponseWriter, r *http.Request) error {
		return store.Errorf(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "%s does not take %s", r.URL.EscapedPath(), r.Method)
	}))
	httpapi.MountProbes(mux, s.handle(s.ready))

	board := dashboard.New(dashboard.Config{Client: s.Client, Tokens: s.Tokens, Invoke: s.Invoke, Log: s.Log})
	guarded := mux.With(board.Guard)
	guarded.Handle(wire.InvokePath+"/*", s.Invoke) // Its query is the function's.
	api := guarded.With(s.checkQuery)
	api.Get("/", s.handle(s.info))
	api.Get(apidocs.Path, apidocs.Serve)
	api.Get("/v2/checks", s.handle(s.checks))
	api.Get("/v2/instances", s.handle(s.instances))
	api.Get(wire.TrafficPath, s.handle(s.traffic))
	api.Get("/v2/functions/{name}/pods", s.handle(s.functionPods))
	api.Get("/v2/environments/{name}/pods", s.handle(s.environmentPods))
	board.Mount(mux, api)
	s.mountArchives(api)
	s.mountLogs(api)
	for _, mount := range s.Mounts {
		mount(api, s.Log)
	}
	mount[*types.Package](s, api)
	mount[*types.Function](s, api)
	mount[*types.Environment](s, api)
	mount[*types.HTTPTrigger](s, api)
	mount[*types.TimeTrigger](s, api)
	mount[*types.MessageQueueTrigger](s, api)
	mount[*types.KubernetesWatchTrigger](s, api)
	mount[*types.CanaryConfig](s, api)
	mount[*types.FunctionVersion](s, api)
	mount[*types.FunctionAlias](s, api)
	mount[*corev1.Secret](s, api)
	mount[*corev1.ConfigMap](s, api)
	mountSecretValues(s, api)
	return mux
}

func (s *server) handle(handler httpapi.Func) http.HandlerFunc { return httpapi.Handle(s.Log, handler) }

func notFound(_ http.ResponseWriter, r *http.Request) error {
	if strings.HasPrefix(r.URL.Path+"/", "/v1/") {
		return httpapi.NotFoundf("this apiserver has only the /v2 API; use a newer client")
	}
	return httpapi.NotFoundf("this apiserver has nothing at %s", r.URL.EscapedPath())
}

// checkQuery refuses a namespace that cannot exist, and a malformed query: URL.Query skips what it
// cannot parse, which would turn a deletion on the default namespace.
func (s *server) checkQuery(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return store.BadRequestf("the query is malformed: %v", err)
		}
		for _, parameter := range []string{"namespace", "functionNamespace", "environmentNamespace"} {
			if name := query.Get(parameter); name != "" && len(validation.IsDNS1123Label(name)) > 0 {
				return store.BadRequestf("%s %.80q is invalid: must be at most 63 lower-case letters, digits and dashes, with no dash at either end",
					parameter, name)
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
