package e2e

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/datadir"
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
	tested := make(chan error)
	p.deploy("tested")
	go func() {
		_, err := p.Fission("fn", "test", "--name", "tested", "-q", strings.TrimSuffix(gate.query, "&"))
		tested <- err
	}()
	gate.await(1)

	p.beginStop()
	if ready, alive := get(p.Internal+"/readyz"), get(p.Internal+"/healthz"); ready.status != http.StatusServiceUnavailable || alive.status != http.StatusOK {
		t.Errorf("while stopping: readiness %+v, health %+v", ready, alive)
	}
	gate.open()
	(<-waiting).pid(t)
	awaitEnd(t, (<-running).pid(t))
	if err := errors.Join(<-tested, p.Wait()); err != nil {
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

func TestOutputThatNobodyReadsStopsNothing(t *testing.T) {
	t.Parallel()
	first := start(t)
	first.deploy("chatty")
	if err := first.Stop(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, closed := range []bool{false, true} {
		cmd := exec.CommandContext(ctx, filepath.Join(bin, "fission-bundle"),
			"--data-dir", first.dataDir, "--apiserver-addr", "127.0.0.1:0", "--router-addr", "127.0.0.1:0")
		output, err := cmd.StdoutPipe()
		if err := errors.Join(err, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		if closed {
			output.Close()
		}
		var at datadir.Connection
		testkit.Eventually(t, func() (err error) {
			at, err = datadir.Dir(first.dataDir).Connection()
			return err
		})
		for range 3 {
			get(at.Router + "/chatty?act=print").pid(t)
		}
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
			t.Fatal(err)
		}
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
