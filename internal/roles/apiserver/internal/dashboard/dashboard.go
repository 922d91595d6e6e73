// Package dashboard is the web page that the apiserver serves, and what it needs beyond the REST
// API: signing in, views of resources that leave out code and variables, and calls of functions.
package dashboard

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

const (
	sessionsPath  = "/v2/dashboard/sessions"
	functionsPath = "/v2/dashboard/functions"
	functionPath  = functionsPath + "/{name}"
)

// Config is what the dashboard needs.
type Config struct {
	Client *client.Client
	// Tokens are the apiserver's. They sign sessions, so the removal of any ends those.
	Tokens []*tokens.Ring
	// Invoke is a router's internal handler.
	Invoke http.Handler
	Log    *slog.Logger
}

// Dashboard serves the page and its routes.
type Dashboard struct {
	Config
	tickets  *tickets
	sessions sessionKeys
}

// New returns a dashboard that has yet to be mounted.
func New(config Config) *Dashboard {
	return &Dashboard{config, newTickets(), config.Tokens}
}

// Mount adds the routes: to open, those that need no token, and the rest to api, which [Dashboard.Guard] guards.
func (d *Dashboard) Mount(open, api chi.Router) {
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		open.MethodFunc(method, strings.TrimSuffix(wire.DashboardPath, "/"), redirectToPage)
		open.MethodFunc(method, wire.DashboardPath+"*", httpapi.Handle(d.Log, serveFile))
	}
	open.Post(sessionsPath, httpapi.Handle(d.Log, d.exchangeTicket))

	api.Post(wire.TicketsPath, httpapi.Handle(d.Log, d.issueTicket))
	api.Get(functionsPath, d.view(d.functions))
	api.Get(functionPath, d.view(d.function))
	api.Get(functionPath+"/triggers", d.view(d.triggers))
	api.Get(functionPath+"/build", d.view(d.build))
	api.Post(functionPath+"/call", d.view(d.call))
}

func (d *Dashboard) view(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return httpapi.Handle(d.Log, func(w http.ResponseWriter, r *http.Request) error {
		body, err := answer(r)
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, body)
	})
}
