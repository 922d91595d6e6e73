package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/wire"
)

// listener answers as an apiserver that refuses everyone, and reports the tokens that it is shown.
func listener(t *testing.T) (*httptest.Server, <-chan string) {
	tokens := make(chan string, 1)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer"))
		w.Header().Set(wire.HeaderReason, "Unauthorized")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(site.Close)
	return site, tokens
}

func announce(t *testing.T, url string) string {
	dir := t.TempDir()
	if err := datadir.Dir(dir).Announce(datadir.Connection{APIServer: url, Token: "local"}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// attempt finds a server, calls it, and returns what the user would be told.
func attempt(t *testing.T, choice Choice, variables map[string]string) string {
	server, err := Find(t.Context(), choice, func(name string) string { return variables[name] })
	if err != nil {
		return err.Error()
	}
	defer server.Platform.Close()
	_, err = server.Platform.Info(t.Context())
	return server.Explain(err).Error()
}

func TestTheLocalTokenGoesOnlyToItsOwnServer(t *testing.T) {
	local, localTokens := listener(t)
	other, otherTokens := listener(t)
	dir := announce(t, local.URL)
	for _, test := range []struct {
		flag, url, token string
		receiver         <-chan string
		wantToken        string
		wantRemedy       string
	}{
		{"", "", "", localTokens, "local", "that file is stale"},
		{"", "", "another-server's", localTokens, "local", "that file is stale"},
		{strings.TrimPrefix(local.URL, "http://") + "/", other.URL, "", localTokens, "local", "set FISSION_TOKEN"},
		{local.URL, "", "given", localTokens, "given", "FISSION_TOKEN is not its token"},
		{other.URL, "", "", otherTokens, "", "it needs a token"},
		{"", other.URL, "given\n", otherTokens, "given", "FISSION_TOKEN is not its token"},
	} {
		told := attempt(t, Choice{URL: test.flag}, map[string]string{"FISSION_DATA_DIR": dir, "FISSION_URL": test.url, "FISSION_TOKEN": test.token})
		if !strings.Contains(told, test.wantRemedy) {
			t.Fatalf("%+v: the user is told %q", test, told)
		}
		select {
		case token := <-test.receiver:
			if token != test.wantToken {
				t.Errorf("%+v: sent the token %q", test, token)
			}
		default:
			t.Fatalf("%+v: called the wrong server", test)
		}
	}
}

func TestEachWayOfHavingNoServerHasItsRemedy(t *testing.T) {
	gone, _ := listener(t)
	gone.Close()
	for _, test := range []struct {
		choice Choice
		dir    string
		want   string
	}{
		{Choice{}, t.TempDir(), "Start fission-bundle"},
		{Choice{}, "", "Start fission-bundle"},
		{Choice{}, announce(t, gone.URL), "no longer running"},
		{Choice{URL: gone.URL}, "", "that --server is its apiserver's address"},
		{Choice{URL: "ftp://127.0.0.1"}, "", "is not a server's address"},
		{Choice{KubeContext: "prod"}, announce(t, gone.URL), `no kube context "prod"`},
	} {
		if told := attempt(t, test.choice, map[string]string{"FISSION_DATA_DIR": test.dir}); !strings.Contains(told, test.want) {
			t.Errorf("%+v: the user is told %q", test, told)
		}
	}
}
