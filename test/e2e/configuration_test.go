package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// The roles are apart, so the pool manager reads the values through the REST API.
func TestAChangedSecretRollsOutWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	a, poolManager := startApart(t)
	router, code := a.startRouter(), filepath.Join(t.TempDir(), "both.js")
	testkit.Must(t, os.WriteFile(code, []byte(`module.exports = async () => ({ status: 200,
		body: process.env.round + require('node:fs').readFileSync(process.env.FISSION_SECRETS_DIR + '/default/db/round') });`), 0o600))
	a.fission("env", "create", "--name", "node", "--image", "node", "--poolsize", "1")
	a.fission("secret", "create", "--name", "db", "--from-literal", "round=0")
	a.fission("fn", "create", "--name", "both", "--env", "node", "--code", code, "--url", "/both", "--method", "POST",
		"--secret", "db", "--env-from-secret", "db", "--concurrency", "2")
	// A client would hide a lost GET by sending it again.
	post := func() reply {
		return readReply(newClient().Post(router.Router+"/both", "text/plain", strings.NewReader("a body")))
	}

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var callers sync.WaitGroup
	var answered atomic.Int64
	defer callers.Wait()
	defer stop()
	for range 4 {
		callers.Go(func() {
			for ; ctx.Err() == nil; answered.Add(1) {
				if r := post(); r.status != http.StatusOK || len(r.body) != 2 || r.body[0] != r.body[1] {
					t.Errorf("want the same value as a variable and in a file; got %+v", r)
					return
				}
			}
		})
	}
	for round := range int64(4) {
		a.fission("secret", "update", "--name", "db", "--from-literal", fmt.Sprint("round=", round))
		testkit.Same(t, "the next reply", post().body, fmt.Sprintf("%d%[1]d", round))
		goal := answered.Load() + 50
		testkit.Eventually(t, func() error {
			if n := answered.Load(); n < goal && !t.Failed() {
				return fmt.Errorf("only %d of %d requests were answered", n, goal)
			}
			return nil
		})
	}
	stop()
	callers.Wait()

	revision := func() string {
		post()
		instances := a.instances("both")
		return instances[len(instances)-1].Revision
	}
	before := revision()
	testkit.Must(t, poolManager.Stop())
	a.startPoolManager()
	testkit.Same(t, "the next pool manager's revision", revision(), before)
}
