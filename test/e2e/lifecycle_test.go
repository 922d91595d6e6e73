package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// beginStop sends SIGTERM, and waits until the router takes no more connections.
func (p *platform) beginStop() {
	p.t.Helper()
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	testkit.Eventually(p.t, func() error {
		if get(p.Router+"/router-healthz").err == nil {
			return errors.New("the router is still listening")
		}
		return nil
	})
}

func TestSIGTERMFinishesRequestsInFlight(t *testing.T) {
	t.Parallel()
	p, gate := start(t, "--queue-depth", "1"), newGate(t)
	url := p.deploy("slow", "--concurrency", "1") + gate.query
	running := send(1, url)
	gate.await(1)
	waiting := send(2, url)
	(<-waiting).wantFailure(t, http.StatusTooManyRequests, "capacity_exceeded") // So the other is in the queue.

	p.beginStop()
	if ready, alive := get(p.Internal+"/readyz"), get(p.Internal+"/healthz"); ready.status != http.StatusServiceUnavailable || alive.status != http.StatusOK {
		t.Errorf("while stopping: readiness %+v, health %+v", ready, alive)
	}
	gate.open()
	(<-waiting).pid(t)
	awaitEnd(t, (<-running).pid(t))
	if err := p.Wait(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(p.dataDir, "connection.json")); err == nil {
		t.Error("connection.json is still there")
	}
}

func TestTheShutdownTimeoutEndsRequestsThatDoNotFinish(t *testing.T) {
	t.Parallel()
	p, gate := start(t, "--shutdown-timeout", "100ms"), newGate(t)
	stuck := send(1, p.deploy("stuck", "--fntimeout", "600")+gate.query)
	running := gate.await(1)
	if err := p.Stop(); err != nil {
		t.Fatal(err)
	}
	if reply := <-stuck; reply.status == http.StatusOK || !strings.Contains(p.Output(), "--shutdown-timeout") {
		t.Errorf("the caller got %+v", reply)
	}
	for pid := range running {
		awaitEnd(t, pid)
	}
}

func TestSIGKILLLeavesNoProcessAndLosesNoWrite(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	url := p.deploy("survivor")
	pids := []int{get(url + "act=child").pid(t)}
	send(1, url+gate.query+"act=wedge")
	gate.await(1)
	gate.open()
	for _, instance := range append(p.awaitInstances("", 1), p.instances("survivor")...) {
		pids = append(pids, instance.PID)
	}
	p.deploy("last")
	p.Kill()
	for _, pid := range pids {
		awaitEnd(t, pid)
	}

	again := startBundle(t, p.dataDir)
	get(again.Router + "/last").pid(t)
	if again.Token != p.Token {
		t.Error("the token has changed")
	}
	if info, err := os.Stat(filepath.Join(p.dataDir, "connection.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("connection.json must be private: %v, %v", info, err)
	}
}
