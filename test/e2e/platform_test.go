package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
	"example.com/fission-bundle/types"
)

// platform is a bundle that lasts as long as a test.
type platform struct {
	*harness.Bundle
	t       *testing.T
	dataDir string
}

func startBundle(t *testing.T, dataDir string, flags ...string) *platform {
	t.Helper()
	return startBundleWith(t, func(*exec.Cmd) {}, dataDir, flags...)
}

func startBundleWith(t *testing.T, adapt func(*exec.Cmd), dataDir string, flags ...string) *platform {
	t.Helper()
	b, err := harness.StartWith(adapt, bin, dataDir, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Stop(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Log(b.Output())
		}
	})
	return &platform{Bundle: b, t: t, dataDir: dataDir}
}

func newDataDir(t *testing.T) string { return filepath.Join(t.TempDir(), "data") }

// start returns a whole platform with an environment named node.
func start(t *testing.T, flags ...string) *platform {
	t.Helper()
	testkit.Need(t, "node")
	p := startBundle(t, newDataDir(t), flags...)
	p.createEnvironment()
	return p
}

// createEnvironment creates the one that the probe runs in.
func (p *platform) createEnvironment() {
	p.t.Helper()
	p.fission("env", "create", "--name", "node", "--image", "node", "--poolsize", "1", "--runtime-env", "PID_SERVER="+newPIDServer(p.t))
}

func (p *platform) fission(args ...string) string {
	p.t.Helper()
	output, err := p.Fission(args...)
	if err != nil {
		p.t.Fatal(err)
	}
	return output
}

// deploy creates a function from testdata/probe.js, and returns its URL, ready for a query.
func (p *platform) deploy(name string, flags ...string) string {
	p.t.Helper()
	p.fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", "testdata/probe.js",
		"--url", "/" + name, "--method", "GET,POST"}, flags...)...)
	return p.Router + "/" + name + "?"
}

func (p *platform) instances(function string) []wire.Instance {
	p.t.Helper()
	instances, err := p.Instances(function)
	if err != nil {
		p.t.Fatal(err)
	}
	return instances
}

func (p *platform) awaitInstances(function string, want int) []wire.Instance {
	p.t.Helper()
	var instances []wire.Instance
	testkit.Eventually(p.t, func() error {
		if instances = p.instances(function); len(instances) != want {
			return fmt.Errorf("%q has %d instances, not %d", function, len(instances), want)
		}
		return nil
	})
	return instances
}

// reply is the end of a request.
type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
}

func get(url string) reply { return readReply(newClient().Get(url)) }

func readReply(response *http.Response, err error) reply {
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body), err}
}

// send makes n requests at once.
func send(n int, url string) <-chan reply {
	replies := make(chan reply, n)
	for range n {
		go func() { replies <- get(url) }()
	}
	return replies
}

// pid is the process that a successful reply names.
func (r reply) pid(t *testing.T) int {
	t.Helper()
	pid, err := strconv.Atoi(r.body)
	if r.status != http.StatusOK || err != nil {
		t.Fatalf("the request failed: %+v", r)
	}
	return pid
}

// pidsOf receives n successful replies, and counts those of each process.
func pidsOf(t *testing.T, n int, replies <-chan reply) map[int]int {
	t.Helper()
	pids := map[int]int{}
	for range n {
		pids[(<-replies).pid(t)]++
	}
	return pids
}

// wantFailure checks that the platform answered in the function's place.
func (r reply) wantFailure(t *testing.T, status int, reason string) {
	t.Helper()
	var failure types.InvocationError
	err := json.Unmarshal([]byte(r.body), &failure)
	if err != nil || r.status != status || failure.Reason != reason || failure.Message == "" ||
		failure.RequestID == "" || failure.RequestID != r.header.Get(types.HeaderRequestID) ||
		failure.Component == "" || failure.Component != r.header.Get(types.HeaderComponent) {
		t.Fatalf("want %d %s, with its component and request id; got %+v", status, reason, r)
	}
}

// gate holds the requests that the probe is running, until it is opened.
type gate struct {
	t *testing.T
	// query sends the probe here.
	query    string
	arrivals chan int
	opened   chan struct{}
}

func newGate(t *testing.T) *gate {
	g := &gate{t: t, arrivals: make(chan int, 1000), opened: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pid, _ := strconv.Atoi(r.FormValue("pid"))
		g.arrivals <- pid
		select {
		case <-g.opened:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	g.query = "gate=" + server.URL + "&"
	return g
}

// await waits for n more requests to be running, and counts those of each process.
func (g *gate) await(n int) map[int]int {
	g.t.Helper()
	pids := map[int]int{}
	for i := range n {
		select {
		case pid := <-g.arrivals:
			pids[pid]++
		case <-time.After(time.Minute):
			g.t.Fatalf("only %d of %d requests are running", i, n)
		}
	}
	return pids
}

func (g *gate) open() { close(g.opened) }

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	testkit.Eventually(t, func() error {
		// In a container, nothing may be there to collect an orphan that has ended. A zombie's
		// other threads keep its sockets open until they have ended too.
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		ended := bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
		if syscall.Kill(pid, 0) == nil && !ended {
			return fmt.Errorf("process %d is still running", pid)
		}
		return nil
	})
}
