package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// deployPrinter creates a function from testdata/printer.js, and returns its path, ready for a query.
func (p *platform) deployPrinter(name string, flags ...string) string {
	p.t.Helper()
	p.fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", "testdata/printer.js", "--url", "/" + name}, flags...)...)
	return "/" + name + "?"
}

// logUntil returns all of a function's lines, once one has a text.
func (p *platform) logUntil(function, text string) (lines []wire.LogLine) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if last := p.fission("fn", "logs", "--name", function, "--recordcount", "3"); !strings.Contains(last, text) {
			return fmt.Errorf("the log of %s ends with %.200q", function, last)
		}
		return nil
	})
	for decoder := json.NewDecoder(strings.NewReader(p.fission("fn", "logs", "--name", function, "--recordcount", "0", "-o", "json"))); decoder.More(); {
		var line wire.LogLine
		testkit.Must(p.t, decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines
}

func TestEveryLineOfAFloodIsKeptOrCounted(t *testing.T) {
	t.Parallel()
	const printed = 5000 // Of 10,000 bytes, which is more than may wait.
	testkit.Need(t, "node")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	a := apart{poolManagerAddr: free.Addr().String()}
	a.platform = startBundle(t, newDataDir(t), "--apiserver", "--storage", "--poolmgr-url", a.poolManagerAddr)
	testkit.Must(t, free.Close())
	worker := a.startRole("--poolmgr", "--router", "--internal-addr", a.poolManagerAddr, "--storage-url", a.Internal)
	a.createEnvironment()
	flood, quiet := worker.Router+a.deployPrinter("flood"), worker.Router+a.deployPrinter("quiet")
	call := func(url string) { testkit.Same(t, "status", get(url).status, http.StatusOK) }
	call(flood)
	call(quiet)

	// The functions go on while the store takes nothing.
	testkit.Must(t, a.Process.Signal(syscall.SIGSTOP))
	defer func() { _ = a.Process.Signal(syscall.SIGCONT) }()
	call(quiet + "lines=100")
	call(flood + fmt.Sprint("width=10000&lines=", printed))
	testkit.Must(t, a.Process.Signal(syscall.SIGCONT))

	testkit.Same(t, "the quiet function's lines", len(a.logUntil("quiet", "100 ")), 100)
	next, dropped := 1, 0
	for _, line := range a.logUntil("flood", fmt.Sprint(printed, " ")) {
		var number int
		_, _ = fmt.Sscan(line.Message[:10], &number) // A line without one fails the comparison.
		if line.Stream == wire.PlatformStream {
			next, dropped = next+number, dropped+number
		} else if next++; number != next-1 {
			t.Fatalf("line %d stands where %d should", number, next-1)
		}
	}
	if next-1 != printed || dropped == 0 {
		t.Errorf("of %d lines, %d were kept and %d reported as dropped", printed, next-1-dropped, dropped)
	}
}

func TestWhatAProcessPrintsIsKeptToItsEnd(t *testing.T) {
	t.Parallel()
	const password = "open-sesame-7"
	p := start(t)
	p.fission("secret", "create", "--name", "db", "--from-literal", "password="+password)
	for function, end := range map[string]string{"exit": "exit status 3", "kill": "signal: killed", "grow": "more than its 128Mi of memory"} {
		get(p.Router + p.deployPrinter(function, "--maxmemory", "128") + "lines=1&end=" + function)
		lines := p.logUntil(function, end)
		if len(lines) != 2 || lines[0].Stream != wire.Stdout || lines[0].RequestID == "" || lines[1].Stream != wire.PlatformStream {
			t.Errorf("%s left %+v", function, lines)
		}
	}
	get(p.Router + p.deployPrinter("stopped", "--env-from-secret", "db/password:PASSWORD") + "end=stop")
	testkit.Must(t, p.Stop())

	const farewell = "leaving with [secret]"
	if echo := p.Output(); !strings.Contains(echo, "[default/stopped] "+farewell+"\n") || strings.Contains(echo, "\x1e") {
		t.Errorf("the bundle printed %q", echo)
	}
	stored, err := filepath.Glob(filepath.Join(p.dataDir, "logs", "logs.db*"))
	testkit.Must(t, err)
	found := false
	for _, file := range stored {
		content, err := os.ReadFile(file)
		testkit.Must(t, err)
		found = found || strings.Contains(string(content), farewell)
	}
	testkit.Same(t, "it was stored without the secret", found, true)
	lines := startBundle(t, p.dataDir).logUntil("stopped", farewell)
	if len(lines) != 1 || lines[0].Stream != wire.Stderr {
		t.Errorf("an instance that was asked to stop left %+v", lines)
	}
}
