// Package functionapi is what the pool manager and the router agree on, so that a function can
// publish to topics and call other functions: where that is served, and the token for it.
package functionapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/tokens"
)

// Path is where a router's internal listener serves functions' own requests.
const Path = "/function-api/v1"

// The variables that an instance is given.
const (
	URLVariable   = "FISSION_API_URL"
	TokenVariable = "FISSION_API_TOKEN"
)

// Caller is the function that a token was made for.
type Caller struct {
	Namespace, Name string
	UID             k8stypes.UID
}

// Token is the caller in plain text, signed with the roles' token.
func (c Caller) Token(key string) string {
	claim := c.Namespace + "." + c.Name + "." + string(c.UID)
	signature := hmac.New(sha256.New, []byte(key))
	signature.Write([]byte(Path + " " + claim))
	return claim + "." + hex.EncodeToString(signature.Sum(nil))
}

// Signature is the part of a token that is secret.
func Signature(token string) string { return token[strings.LastIndex(token, ".")+1:] }

// Verify returns the caller of a token that [Caller.Token] made with one of the keys.
func Verify(token string, keys *tokens.Ring) (caller Caller, valid bool) {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 4 {
		return Caller{}, false
	}
	caller = Caller{Namespace: parts[0], Name: parts[1], UID: k8stypes.UID(parts[2])}
	return caller, slices.ContainsFunc(keys.All(), func(key string) bool { return hmac.Equal([]byte(token), []byte(caller.Token(key))) })
}
