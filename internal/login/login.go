// Package login is the router's optional login: a password buys a short-lived token, which opens the routes.
package login

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

const (
	maxBody = 4 << 10
	// leastPassword stands in for a limit on attempts, with which anyone could lock the users out.
	leastPassword = 12
	// jwtHeader is {"alg":"HS256","typ":"JWT"}. A token with any other is refused, so none chooses how it is checked.
	jwtHeader = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9."
)

// Accounts are those who may log in. [Accounts.Read] must succeed before anything else is called.
type Accounts struct {
	// Key signs tokens, so all routers with the same key and accounts take each other's.
	Key      *tokens.Ring
	Lifetime time.Duration

	held atomic.Pointer[[]wire.Login]
}

type claims struct {
	Issuer  string `json:"iss"`
	Subject string `json:"sub"`
	Expires int64  `json:"exp"`
}

// Read replaces the accounts by those of a file. A name may come twice, while its password is being changed.
func (a *Accounts) Read(content []byte) error {
	var all []wire.Login
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		name, password, found := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case name == "" && !found:
		case name == "" || !found:
			return fmt.Errorf("line %d must read USERNAME:PASSWORD", i+1)
		case len(password) < leastPassword:
			return fmt.Errorf("the password on line %d must have at least %d characters", i+1, leastPassword)
		default:
			all = append(all, wire.Login{Username: name, Password: password})
		}
	}
	if all == nil {
		return errors.New("it must have a line that reads USERNAME:PASSWORD")
	}
	a.held.Store(&all)
	return nil
}

// sign covers the password too, so that a change of it ends the account's tokens.
func sign(key string, account wire.Login, payload string) string {
	derived := hmac.New(sha256.New, []byte(key))
	derived.Write([]byte("router login " + account.Username + ":" + account.Password))
	signature := hmac.New(sha256.New, derived.Sum(nil))
	signature.Write([]byte(jwtHeader + payload))
	return jwtHeader + payload + "." + base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

func (a *Accounts) issue(given wire.Login, now time.Time) (token string, known bool) {
	if !slices.ContainsFunc(*a.held.Load(), func(account wire.Login) bool {
		sameName, samePassword := tokens.Equal(given.Username, account.Username), tokens.Equal(given.Password, account.Password)
		return sameName && samePassword
	}) {
		return "", false
	}
	payload, _ := json.Marshal(claims{"fission", given.Username, now.Add(a.Lifetime).Unix()}) // Strings and a number always encode.
	return sign(a.Key.Current(), given, base64.RawURLEncoding.EncodeToString(payload)), true
}

// Accepts reports whether a token was issued to an account that still exists, and has not expired.
func (a *Accounts) Accepts(token string, now time.Time) bool {
	payload, _, _ := strings.Cut(strings.TrimPrefix(token, jwtHeader), ".")
	decoded, err := base64.RawURLEncoding.DecodeString(payload)
	var said claims
	if err != nil || json.Unmarshal(decoded, &said) != nil || now.Unix() >= said.Expires {
		return false
	}
	return slices.ContainsFunc(*a.held.Load(), func(account wire.Login) bool {
		return account.Username == said.Subject &&
			slices.ContainsFunc(a.Key.All(), func(key string) bool { return hmac.Equal([]byte(token), []byte(sign(key, account, payload))) })
	})
}

// Serve answers a login, and a wrong one with that status. With nil Accounts, it says that the login is off.
func (a *Accounts) Serve(w http.ResponseWriter, r *http.Request, ifWrong int) error {
	if a == nil {
		return httpapi.NotFoundf("the router has no login, so its routes need no token; turn it on with --router-login-file, or the chart's router.login.enabled")
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	var given wire.Login
	if len(body) > maxBody {
		return store.Errorf(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, "a login may take %d KiB, a fixed limit", maxBody>>10)
	} else if err != nil || json.Unmarshal(body, &given) != nil {
		return store.BadRequestf(`the body must be JSON such as {"username": "NAME", "password": "PASSWORD"}`)
	}
	token, known := a.issue(given, time.Now())
	if !known {
		return store.Errorf(ifWrong, metav1.StatusReasonForbidden, "the username or the password is wrong")
	}
	w.Header().Set("Cache-Control", "no-store")
	return httpapi.WriteJSON(w, http.StatusCreated, wire.LoginToken{AccessToken: token, TokenType: "Bearer"})
}
