package router

import (
	"net/http"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/wire"
)

// admits answers the call itself, and returns false, if there is a login and the caller has no token of it.
// The function does not see that token, with which it could call every route.
func (r *Router) admits(c *call) bool {
	if r.config.Login == nil {
		return true
	}
	if !r.config.Login.Accepts(httpapi.Bearer(c.r), time.Now()) {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		r.turnAway(c, http.StatusUnauthorized, reasonNoToken,
			`the token is missing, wrong or expired; send "Authorization: Bearer TOKEN", with one from POST `+wire.LoginPath+" or from: fission token create")
		return false
	}
	c.r.Header["Authorization"] = c.r.Header[wire.HeaderCallerAuthorization]
	return true
}

// serveLogin is open to pages of any origin, since it goes by nothing that a browser adds by itself.
func (r *Router) serveLogin(c *call) {
	w, request := c.w, c.r
	w.Header().Set("Access-Control-Allow-Origin", "*")
	switch request.Method {
	case http.MethodPost:
		httpapi.Handle(r.config.Log, func(http.ResponseWriter, *http.Request) error {
			return r.config.Login.Serve(w, request, http.StatusUnauthorized)
		})(w, request)
	case http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", "OPTIONS, POST")
		c.fail(http.StatusMethodNotAllowed, "router", reasonWrongMethod, wire.LoginPath+" takes POST, not "+request.Method)
	}
}
