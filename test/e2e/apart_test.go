package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// apart is a platform whose apiserver, pool manager and routers each have a process.
type apart struct {
	*platform       // The apiserver.
	poolManagerAddr string
}

func startApart(t *testing.T) (a apart, poolManager *platform) {
	testkit.Need(t, "node")
	// Each of these two must know the other's address when it starts.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	a.poolManagerAddr = free.Addr().String()
	a.platform = startBundle(t, newDataDir(t), "--apiserver", "--poolmgr-url", a.poolManagerAddr)
	free.Close()
	return a, a.startPoolManager()
}

func (a apart) startRole(flags ...string) *platform {
	return startBundle(a.t, newDataDir(a.t), append(flags, "--apiserver-url", a.APIServer, "--token-file", filepath.Join(a.dataDir, "role-token"))...)
}

func (a apart) startPoolManager() *platform {
	return a.startRole("--poolmgr", "--internal-addr", a.poolManagerAddr)
}

func (a apart) startRouter() *platform {
	return a.startRole("--router", "--poolmgr-url", a.poolManagerAddr)
}

func TestLimitsHoldAcrossRouters(t *testing.T) {
	t.Parallel()
	a, _ := startApart(t)
	first, second, gate := a.startRouter(), a.startRouter(), newGate(t)
	a.createEnvironment()
	path := a.deploy("single", "--concurrency", "1")

	held := send(1, first.Router+path+gate.query)
	running := gate.await(1)
	here, there := send(30, first.Router+path), send(30, second.Router+path)
	gate.open()
	(<-held).pid(t)
	for _, replies := range []<-chan reply{here, there} {
		for pid := range pidsOf(t, 30, replies) {
			if running[pid] != 1 {
				t.Errorf("process %d served beside %v", pid, running)
			}
		}
	}

	// A change is live on every router when the command returns.
	a.fission("fn", "delete", "--name", "single")
	for _, router := range []*platform{first, second} {
		get(router.Router+path).wantFailure(t, http.StatusNotFound, "function_not_found")
	}
}

func TestAnIdleInstanceMovesToTheRouterThatNeedsIt(t *testing.T) {
	t.Parallel()
	a, _ := startApart(t)
	first, second := a.startRouter(), a.startRouter()
	a.createEnvironment()
	// A lease that is very new, or was just reported as busy, stays where it is.
	attempts := 0
	testkit.Eventually(t, func() error {
		attempts++
		path := a.deploy(fmt.Sprint("seldom-", attempts))
		instance := get(first.Router + path).pid(t)
		a.awaitInstances("", 1)
		if other := get(second.Router + path).pid(t); other != instance {
			return fmt.Errorf("process %d was started while %d was idle", other, instance)
		}
		return nil
	})
}

func TestARouterOutlivesTheOtherRoles(t *testing.T) {
	t.Parallel()
	a, poolManager := startApart(t)
	router := a.startRouter()
	a.createEnvironment()
	url := router.Router + a.deploy("steady")
	instance := get(url).pid(t)

	poolManager.Kill()
	awaitEnd(t, instance)
	if _, err := a.Fission("check"); !strings.Contains(fmt.Sprint(err), "cannot reach http://"+a.poolManagerAddr) {
		t.Errorf("with no pool manager, fission check gives: %v", err)
	}
	waiting := send(3, url)
	a.startPoolManager()
	pidsOf(t, 3, waiting)

	// With a delay that doubled, the last of these would not be live in time.
	for i := range 7 {
		a.Kill()
		get(url).pid(t)
		a.platform = startBundle(t, a.dataDir, "--apiserver", "--poolmgr-url", a.poolManagerAddr,
			"--apiserver-addr", strings.TrimPrefix(a.APIServer, "http://"))
		get(router.Router + a.deploy(fmt.Sprint("later-", i))).pid(t)
	}
}
