package functionapi

import (
	"strings"
	"testing"

	"example.com/fission-bundle/internal/tokens"
)

func TestATokenIsGoodOnlyAsItWasMade(t *testing.T) {
	caller := Caller{Namespace: "team", Name: "worker", UID: "1234"}
	token := caller.Token("key")
	if got, valid := Verify(token, tokens.Of("a newer key", "key")); !valid || got != caller {
		t.Fatalf("got %v, %t", got, valid)
	}
	for _, other := range []string{
		"", "key", token + "0", token[:len(token)-1], caller.Token("another key"),
		strings.Replace(token, "team", "default", 1), strings.Replace(token, "worker", "webhook", 1), strings.Replace(token, "1234", "1235", 1),
	} {
		if _, valid := Verify(other, tokens.Of("key")); valid {
			t.Errorf("%q passes", other)
		}
	}
}
