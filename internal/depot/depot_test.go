package depot

import (
	"encoding/base64"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

func TestALinkGrantsWhatAnArchiveNames(t *testing.T) {
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	client := Client{Listener: rest.Direct("storage", nil), LinkBase: "http://storage", Key: tokens.Of("key")}
	for _, test := range []struct{ url, sum, want string }{
		{"fission://archives/" + a, "", a + " from "},
		{"fission://archives/" + a, strings.ToUpper(a), a + " from "},
		{"http://storagesvc.fission/v1/archive?id=" + a, "", a + " from "},
		{"http://storagesvc.fission/v1/archive?id=7", "", " from http://storagesvc.fission/v1/archive?id=7"},
		{"https://a.example/x.zip", b, b + " from https://a.example/x.zip"},
		{"fission://archives/" + a, b, "the stored archive has checksum " + a + ", not the stated " + b},
		{"fission://archives/../../etc/passwd", "", "an archive's URL must start with http://"},
		{"file:///etc/passwd", "", "an archive's URL must start with http://"},
		{"https://a.example/x.zip", "../x", `the checksum "../x" is not a SHA-256`},
	} {
		link, err := client.Link(types.Archive{URL: test.url, Checksum: types.Checksum{Sum: test.sum}})
		if err != nil {
			if !strings.HasPrefix(err.Error(), test.want) {
				t.Errorf("%s: %v", test.url, err)
			}
			continue
		}
		grant, err := OpenGrant(path.Base(link.URL), tokens.Of("newer", "key"), time.Now())
		testkit.Must(t, err)
		testkit.Same(t, test.url, grant.ID+" from "+grant.Origin, test.want)
		testkit.Same(t, "the link's checksum", link.Checksum.Sum, grant.ID)
	}
	if _, err := (&Client{}).Link(Stored(a)); !strings.Contains(fmt.Sprint(err), "--storage-url") {
		t.Errorf("with no storage role: %v", err)
	}
}

func TestAGrantHidesItsOriginAndHoldsOnlyAsSealed(t *testing.T) {
	now := time.Now()
	sealed := Grant{Origin: "https://me:hunter2@a.example/", Expires: now}.Seal("key")
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || strings.Contains(string(data), "hunter2") {
		t.Errorf("the link holds %q (%v)", data, err)
	}
	data[len(data)/2] ^= 1
	for _, test := range []struct {
		sealed, key string
		now         time.Time
		want        string
	}{
		{sealed, "key", now, "<nil>"},
		{sealed, "key", now.Add(time.Second), "has expired"},
		{sealed, "other", now, "is not valid"},
		{base64.RawURLEncoding.EncodeToString(data), "key", now, "is not valid"},
		{"", "key", now, "is not valid"},
	} {
		if _, err := OpenGrant(test.sealed, tokens.Of(test.key), test.now); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
