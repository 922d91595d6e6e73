package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/testkit"
)

// publisher uses its own token, and the broker in another process.
const publisher = `module.exports = async () => {
  const { FISSION_API_URL: url, FISSION_API_TOKEN: token } = process.env;
  const reply = await fetch(url + '/topics/seen', { method: 'POST', headers: { Authorization: 'Bearer ' + token }, body: 'x' });
  return { status: reply.status, body: reply.ok ? token : await reply.text() };
};
`

// rewrite changes a file that the bundle follows, and waits for its verdict.
func (p *platform) rewrite(path, content, verdict string) {
	p.t.Helper()
	before := strings.Count(p.Output(), verdict)
	testkit.Must(p.t, os.WriteFile(path, []byte(content), 0o600))
	testkit.Eventually(p.t, func() error {
		if strings.Count(p.Output(), verdict) == before {
			return fmt.Errorf("the bundle has not said %q of %s", verdict, path)
		}
		return nil
	})
}

func bearing(token, method, url string) reply {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return reply{err: err}
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return readReply(newClient().Do(request))
}

// keepCalling makes a call again and again, until the function that it returns is called. Each must succeed.
func keepCalling(t *testing.T, call func() reply) (stop func()) {
	var calling sync.WaitGroup
	stopped := make(chan struct{})
	calling.Go(func() {
		for {
			if got := call(); got.status != http.StatusOK {
				t.Errorf("a request failed: %+v", got)
				return
			}
			select {
			case <-stopped:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		calling.Wait()
	})
}

func TestTheRoleTokenIsRotatedWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	storageAddr, files := free.Addr().String(), t.TempDir()
	first := startBundle(t, newDataDir(t), "--apiserver", "--router", "--poolmgr", "--storage-url", storageAddr)
	free.Close()
	old, err := datadir.Dir(first.dataDir).RoleToken()
	testkit.Must(t, err)
	own, copied := filepath.Join(first.dataDir, "role-token"), filepath.Join(files, "role-token")
	testkit.Must(t, os.WriteFile(copied, []byte(old), 0o600))
	second := startBundle(t, newDataDir(t), "--storage", "--mqt", "--internal-addr", storageAddr,
		"--apiserver-url", first.APIServer, "--router-url", first.Internal, "--token-file", copied)

	// It is too large for a package to hold, so each cold start follows a sealed link.
	code := filepath.Join(files, "publisher.js")
	deploy := func(name string) {
		testkit.Must(t, os.WriteFile(code, []byte(publisher+"// "+strings.Repeat(rand.Text(), 12_000)), 0o600))
		first.fission("fn", "create", "--name", name, "--env", "node", "--code", code, "--url", "/"+name)
		first.fission("fn", "test", "--name", name)
	}
	first.fission("env", "create", "--name", "node", "--image", "node", "--poolsize", "1")
	deploy("steady")
	oldOfFunction := get(first.Router + "/steady").body
	stop := keepCalling(t, func() reply { return get(first.Router + "/steady") })
	defer stop()

	first.rewrite(own, old+"\nnew\n", "reloaded")
	second.rewrite(copied, old+"\nnew\n", "reloaded")
	testkit.Same(t, "a function's token, while the new one is only accepted", get(first.Router+"/steady").body, oldOfFunction)
	first.rewrite(own, "new\n"+old, "reloaded")
	deploy("between") // The two processes now send different tokens.
	second.rewrite(copied, "new\n"+old, "reloaded")
	first.awaitOutput("every instance has the first", "check")
	first.rewrite(own, "new", "reloaded")
	second.rewrite(copied, "new", "reloaded")

	deploy("after")
	id := strings.TrimSpace(first.fission("fn", "test", "--name", "after", "--async"))
	first.fission("fn", "result", "--id", id, "--wait")
	first.rewrite(own, "two words", "stays in use")
	testkit.Same(t, "the new token", bearing("new", http.MethodGet, first.APIServer).status, http.StatusOK)
	stop()
	for _, url := range []string{first.APIServer, first.Internal + "/poolmgr/v1/checks", second.Internal + "/v2/archives"} {
		testkit.Same(t, "the old token at "+url, bearing(old, http.MethodGet, url).status, http.StatusUnauthorized)
	}
	testkit.Same(t, "a function's old token", bearing(oldOfFunction, http.MethodPost, first.Internal+"/function-api/v1/topics/seen").status, http.StatusUnauthorized)
	testkit.Same(t, "versions", strings.Count(first.fission("fn", "versions", "--name", "steady"), "\n"), 2)
}

func TestTheCheckNamesInstancesThatNeedTheOldRoleToken(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	held := send(1, p.deploy("busy")+gate.query)
	gate.await(1)
	old, err := datadir.Dir(p.dataDir).RoleToken()
	testkit.Must(t, err)
	p.rewrite(filepath.Join(p.dataDir, "role-token"), "new\n"+old, "reloaded")
	p.awaitOutput("still run for default/busy", "check")
	gate.open()
	(<-held).pid(t)
	p.awaitOutput("every instance has the first", "check")
}

func TestTheAdminTokenIsRotatedWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	p := startBundle(t, newDataDir(t))
	file, old := filepath.Join(p.dataDir, "admin-token"), p.Token
	stop := keepCalling(t, func() reply { return bearing(old, http.MethodGet, p.APIServer) })
	defer stop()
	p.rewrite(file, "new\n"+old, "reloaded")
	announced, err := datadir.Dir(p.dataDir).Connection()
	testkit.Must(t, err)
	testkit.Same(t, "the token in connection.json", announced.Token, "new")
	stop()

	defer keepCalling(t, func() reply { return bearing("new", http.MethodGet, p.APIServer) })()
	p.rewrite(file, "new", "reloaded")
	testkit.Same(t, "the old token", bearing(old, http.MethodGet, p.APIServer).status, http.StatusUnauthorized)
}
