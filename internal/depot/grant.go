package depot

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"example.com/fission-bundle/internal/tokens"
)

// Grant is what a link allows: to read one archive, for a while.
type Grant struct {
	// ID and Origin are as [Locate] returns them.
	ID      string    `json:"id,omitempty"`
	Origin  string    `json:"origin,omitempty"`
	Expires time.Time `json:"expires"`
}

// Seal makes the last part of a link. It is encrypted as well as signed, since an origin can hold
// credentials, and the link goes to a function's pod.
func (g Grant) Seal(key string) string {
	plain, _ := json.Marshal(g) // Strings and a time.
	return base64.RawURLEncoding.EncodeToString(cipherOf(key).Seal(nil, nil, plain, nil))
}

// OpenGrant undoes [Grant.Seal], if one of the keys sealed it and the grant still holds.
func OpenGrant(sealed string, keys *tokens.Ring, now time.Time) (grant Grant, err error) {
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	opens := func(key string) bool {
		plain, err := cipherOf(key).Open(nil, nil, data, nil)
		return err == nil && json.Unmarshal(plain, &grant) == nil
	}
	if err != nil || !slices.ContainsFunc(keys.All(), opens) {
		return Grant{}, errors.New("the archive's link is not valid; check that every role has the same --token-file")
	}
	if now.After(grant.Expires) {
		return Grant{}, errors.New("the archive's link has expired; check that the roles' clocks agree")
	}
	return grant, nil
}

func cipherOf(key string) cipher.AEAD {
	derived := hmac.New(sha256.New, []byte(key))
	derived.Write([]byte(LinksPath))
	block, _ := aes.NewCipher(derived.Sum(nil)) // The key's length is right.
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}
