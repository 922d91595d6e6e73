package e2e

import (
	"net"
	"net/http"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// split is a platform whose store, storage role, and router with its pool manager, each have a process.
type split struct {
	apiserver, storage, serving *platform
	// The flags have the addresses, so that a process can be started again.
	apiserverFlags, storageFlags []string
}

func startSplit(t *testing.T) *split { return startSplitWith(t, newDataDir(t)) }

func startSplitWith(t *testing.T, storageDir string, storageFlags ...string) *split {
	var addresses [3]string
	var free [3]net.Listener
	for i := range free {
		var err error
		free[i], err = net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(t, err)
		addresses[i] = free[i].Addr().String()
	}
	dir := newDataDir(t)
	joining := []string{"--apiserver-url", addresses[0], "--token-file", filepath.Join(dir, "role-token")}
	s := &split{
		apiserverFlags: []string{"--apiserver", "--apiserver-addr", addresses[0], "--storage-url", addresses[1], "--poolmgr-url", addresses[2]},
		storageFlags:   append(append([]string{"--storage", "--internal-addr", addresses[1]}, joining...), storageFlags...),
	}
	free[0].Close()
	s.apiserver = startBundle(t, dir, s.apiserverFlags...)
	free[1].Close()
	s.storage = startBundle(t, storageDir, s.storageFlags...)
	free[2].Close()
	s.serving = startBundle(t, newDataDir(t), append(joining, "--router", "--poolmgr", "--storage-url", addresses[1], "--internal-addr", addresses[2])...)
	s.apiserver.do("env create --name sh --image binary --poolsize 1")
	return s
}

func TestWarmFunctionsAnswerWhileTheStoreOrTheStorageRoleIsAway(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"store", "storage"} {
		for _, how := range []string{"killed", "paused"} {
			t.Run(role+" "+how, func(t *testing.T) {
				t.Parallel()
				s, code := startSplit(t), t.TempDir()
				s.apiserver.do("secret create --name db --from-literal password=hunter2",
					"fn create --name stored --env sh --url /stored --entrypoint main.sh --deploy "+bulky(t, "stored", 300_000),
					"fn create --name cold --env sh --url /cold --secret db --code "+shellScript(t, code, "cold.sh", "cat $FISSION_SECRETS_DIR/default/db/password"),
					"fn create --name loud --env sh --url /loud --code "+shellScript(t, code, "loud.sh", "seq -f %01000g 1000 >&2; echo loud"))
				p := s.serving
				p.wantAnswer("/stored", "stored 300000")
				p.wantAnswer("/loud", "loud")
				warm := s.apiserver.instances("stored")[0].Name

				victim, flags := s.apiserver, s.apiserverFlags
				if role == "storage" {
					victim, flags = s.storage, s.storageFlags
				}
				if how == "killed" {
					victim.Kill()
				} else {
					testkit.Must(t, victim.Process.Signal(syscall.SIGSTOP))
					defer func() { _ = victim.Process.Signal(syscall.SIGCONT) }()
				}
				left := time.Now()
				for range 40 { // More than the 32 MiB of lines that can wait for the log store.
					p.wantAnswer("/loud", "loud")
				}
				p.wantAnswer("/cold", "hunter2")
				// A call that hangs could hold up the router's leases, which lapse after ten seconds.
				for more := true; more; more = how == "paused" && time.Since(left) < 12*time.Second && !t.Failed() {
					p.wantAnswer("/stored", "stored 300000")
					testkit.Same(t, "the router's readiness", get(p.Router+"/readyz").status, http.StatusOK)
					time.Sleep(200 * time.Millisecond)
				}

				if how == "killed" {
					startBundle(t, victim.dataDir, flags...)
				} else {
					testkit.Must(t, victim.Process.Signal(syscall.SIGCONT))
				}
				testkit.Same(t, "the instance", s.apiserver.instances("stored")[0].Name, warm)
				s.apiserver.do("fn update --name stored --deploy " + bulky(t, "updated", 300_000))
				p.wantAnswer("/stored", "updated 300000")
				s.apiserver.awaitHealth()
			})
		}
	}
}

func (p *platform) awaitHealth() {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		_, err := p.Fission("check")
		return err
	})
}
