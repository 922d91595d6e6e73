package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/fission-bundle/cmd/fission/internal/command"
)

func TestTheAPIServersAuthorityDoesNotBarALoginToAPlainRouter(t *testing.T) {
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"accesstoken": "issued"}`) }))
	defer router.Close()
	variables := map[string]string{"FISSION_ROUTER_URL": router.URL, "FISSION_CA_FILE": "apiserver-ca.crt"}
	for flags, want := range map[string]string{"": "issued\n", "--ca-file router-ca.crt": "has no certificate to check"} {
		var said strings.Builder
		Run(t.Context(), strings.Fields("token create --username ann --password secret "+flags),
			command.Host{Out: &said, Err: &said, Getenv: func(name string) string { return variables[name] }})
		if !strings.Contains(said.String(), want) {
			t.Errorf("with the flags %q, it prints %q", flags, said.String())
		}
	}
}
