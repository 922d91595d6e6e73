package canary

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/testkit"
)

func TestAnOutageReplacesTheNewsFromBeforeIt(t *testing.T) {
	away := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer away.Close()
	found, err := server.Find(t.Context(), server.Choice{URL: away.URL}, func(string) string { return "" })
	testkit.Must(t, err)
	flags := &cli.Command{Flags: []cli.Flag{&cli.StringFlag{Name: "name", Value: "c"}}}
	w := waiter{call: &command.Call{Server: found, Namespace: "default", Flags: flags}, news: "at weight 90%", seen: time.Now()}
	if done, err := w.look(t.Context()); done || !strings.Contains(w.news, "does not answer") {
		t.Errorf("done is %v, with %v, and the news is %q", done, err, w.news)
	}
}
