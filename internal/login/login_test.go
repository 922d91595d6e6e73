package login

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

const file = "ann:the first: of two\r\n\nbob:another password\n"

func accounts(t *testing.T, content string, keys ...string) *Accounts {
	a := &Accounts{Key: tokens.Of(keys...), Lifetime: time.Minute}
	testkit.Must(t, a.Read([]byte(content)))
	return a
}

func TestATokenIsBoundToItsExpiryItsAccountAndTheKey(t *testing.T) {
	a, now := accounts(t, file, "key"), time.Unix(1_000_000, 0)
	token, known := a.issue(wire.Login{Username: "ann", Password: "the first: of two"}, now)
	testkit.Same(t, "in time", known && a.Accepts(token, now.Add(59*time.Second)), true)
	testkit.Same(t, "too late", a.Accepts(token, now.Add(time.Minute)), false)
	testkit.Same(t, "during a rotation", accounts(t, "ann:a newer password\n"+file, "new", "key").Accepts(token, now), true)
	testkit.Same(t, "with a new key", accounts(t, file, "new").Accepts(token, now), false)
	testkit.Same(t, "with a new password", accounts(t, "ann:a newer password", "key").Accepts(token, now), false)

	parts, encode := strings.Split(token, "."), base64.RawURLEncoding.EncodeToString
	for _, altered := range []string{
		"", "key", parts[1], parts[0] + "." + parts[1] + ".", encode([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		parts[0] + "." + encode([]byte(`{"iss":"fission","sub":"ann","exp":2000000}`)) + "." + parts[2],
	} {
		testkit.Same(t, altered, a.Accepts(altered, now), false)
	}
	for _, wrong := range []wire.Login{{}, {Username: "ann"}, {Username: "ann", Password: "another password"}, {Username: "ann:the first", Password: " of two"}} {
		_, known := a.issue(wrong, now)
		testkit.Same(t, fmt.Sprint(wrong), known, false)
	}
}

func TestABadFileIsRefusedWithoutBeingQuoted(t *testing.T) {
	for content, want := range map[string]string{
		"\n": "must have a line", file + "hidden": "line 4 must read", ":hidden and long enough": "line 1 must read", "ann:hidden": "at least 12",
	} {
		if err := fmt.Sprint(new(Accounts).Read([]byte(content))); !strings.Contains(err, want) || strings.Contains(err, "hidden") {
			t.Errorf("%q: %s", content, err)
		}
	}
}
