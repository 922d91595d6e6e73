package dashboard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

const (
	// sessionMark begins a session, and has the version of its format.
	sessionMark = "session1."
	sessionLife = 12 * time.Hour
)

// sessionKeys sign sessions, which read session1.EXPIRY.SIGNATURE. The key is one token of each ring, so
// any apiserver that still has those accepts a session.
type sessionKeys []*tokens.Ring

// all returns the key of the current tokens first, and none if there is no token.
func (k sessionKeys) all() []string {
	keys := []string{""}
	for _, ring := range k {
		var longer []string
		for _, token := range ring.All() {
			for _, key := range keys {
				longer = append(longer, key+token+"\n")
			}
		}
		if longer != nil {
			keys = longer
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// open needs a token, as did the request for the ticket.
func (k sessionKeys) open(expires time.Time) string { return signSession(k.all()[0], expires) }

func signSession(key string, expires time.Time) string {
	claim := sessionMark + strconv.FormatInt(expires.Unix(), 10)
	signature := hmac.New(sha256.New, []byte(key))
	signature.Write([]byte("dashboard " + claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

func (k sessionKeys) accepts(session string, now time.Time) bool {
	expiry, _, _ := strings.Cut(strings.TrimPrefix(session, sessionMark), ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	expires := time.Unix(seconds, 0)
	return err == nil && now.Before(expires) &&
		slices.ContainsFunc(k.all(), func(key string) bool { return tokens.Equal(session, signSession(key, expires)) })
}

// Guard is middleware for routes. It lets through the bearer of a token, and of a session where the page needs that.
func (d *Dashboard) Guard(next http.Handler) http.Handler {
	withToken := httpapi.RequireToken(d.Log, d.Tokens...)(next)
	return httpapi.Handle(d.Log, func(w http.ResponseWriter, r *http.Request) error {
		credential := httpapi.Bearer(r)
		if !strings.HasPrefix(credential, sessionMark) {
			withToken.ServeHTTP(w, r)
			return nil
		}
		if !d.sessions.accepts(credential, time.Now()) {
			return httpapi.Unauthorizedf(w, "the session has ended; sign in again with: fission dashboard")
		}
		if !openToSessions(r.Method, chi.RouteContext(r.Context()).RoutePattern()) {
			return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden,
				"a dashboard's session may only read what its pages show, and call functions through its form; use the token")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// openToSessions leaves out the resources themselves, which hold code and variables, and /v2/invoke,
// whose replies are a function's own.
func openToSessions(method, route string) bool {
	switch route {
	case "/", "/v2/checks", "/v2/instances", "/v2/functions/{name}/logs", wire.TrafficPath,
		wire.DeadLettersPath, wire.DeadLettersPath + "/{id}",
		functionsPath, functionPath, functionPath + "/triggers", functionPath + "/build":
		return method == http.MethodGet
	}
	return route == functionPath+"/call"
}
