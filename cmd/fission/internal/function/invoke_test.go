package function

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRequestTarget(t *testing.T) {
	for _, test := range []struct {
		subpath    string
		parameters []string
		want       string
	}{
		{"", nil, "/"},
		{"a b/c#d", nil, "/a%20b/c%23d"},
		{"/a%2Fb//c", nil, "/a%2Fb//c"},
		{"/a?x=1 2", []string{"z=a,b&c=d", "y", "z=2"}, "/a?x=1%202&z=a%2Cb%26c%3Dd&y=&z=2"},
	} {
		if got, err := requestTarget(test.subpath, test.parameters); got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
	if got, err := requestTarget("/100%", nil); err == nil {
		t.Errorf("a broken escape gave %q", got)
	}
}

func TestParseHeaders(t *testing.T) {
	got, err := parseHeaders([]string{"accept: a, b", "Referer:http://a:1/", "Accept:c"})
	if diff := cmp.Diff(http.Header{"Accept": {"a, b", "c"}, "Referer": {"http://a:1/"}}, got); diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	for _, line := range []string{"A=b", "A=http://b", ":b", "A: b\r\nC: d"} {
		if _, err := parseHeaders([]string{line}); err == nil {
			t.Errorf("accepted %q", line)
		}
	}
}
