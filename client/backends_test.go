package client_test

import (
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/roles/apiserver"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// subject is an empty store, seen through one backend.
type subject struct {
	*client.Client
	// compact makes the store forget its past changes, and returns the client to go on with.
	compact func() *client.Client
}

// TestContract holds every backend that needs no cluster to every clause.
func TestContract(t *testing.T) {
	for backend, start := range map[string]func(*testing.T) subject{
		"sqlite": startSQLite,
		"rest":   startREST,
	} {
		t.Run(backend, func(t *testing.T) {
			for name, clause := range clauses() {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					clause(t, start(t))
				})
			}
		})
	}
}

func startSQLite(t *testing.T) subject {
	path := filepath.Join(t.TempDir(), "resources.db")
	open := func() *sqlite.Store {
		store, err := sqlite.Open(t.Context(), path)
		testkit.Must(t, err)
		return store
	}
	store := open()
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	return subject{client.Over(store), func() *client.Client {
		testkit.Must(t, store.Close()) // The history is in memory.
		store = open()
		return client.Over(store)
	}}
}

func startREST(t *testing.T) subject {
	serve := func(stored *client.Client) *client.Client {
		server := httptest.NewServer(apiserver.New(apiserver.Config{
			Client: stored, Tokens: []*tokens.Ring{tokens.Of("secret")}, Log: slog.New(slog.DiscardHandler),
		}))
		t.Cleanup(server.Close)
		c, err := client.New(client.Config{URL: server.URL, Token: "secret"})
		testkit.Must(t, err)
		return c
	}
	below := startSQLite(t)
	return subject{serve(below.Client), func() *client.Client { return serve(below.compact()) }}
}
