package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// deployReciter creates a function from testdata/recite.js, at the path of its name.
func (p *platform) deployReciter(name string) {
	p.t.Helper()
	p.fission("fn", "create", "--name", name, "--env", "node", "--code", "testdata/recite.js", "--url", "/"+name, "--method", "GET,POST")
}

func (p *platform) printNumbers(function string, from, to int) {
	p.t.Helper()
	if r := get(fmt.Sprintf("%s/%s?from=%d&to=%d", p.Router, function, from, to)); r.status != http.StatusOK {
		p.t.Fatalf("the request failed: %+v", r)
	}
}

func (p *platform) awaitLogLines(function string, want int) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if got := strings.Count(p.fission("fn", "logs", "--name", function, "--recordcount", "0", "-o", "json"), `"message"`); got != want {
			return fmt.Errorf("%q has %d lines, not %d", function, got, want)
		}
		return nil
	})
}

func TestFollowingMissesAndRepeatsNothingThoughThePlatformRestarts(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.deployReciter("counter")
	p.printNumbers("counter", 1, 30)
	p.awaitLogLines("counter", 30)

	follower := p.Command("fn", "logs", "--name", "counter", "--follow", "--recordcount", "5")
	output, err := follower.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, follower.Start())
	kill := func() { _ = follower.Process.Kill() } // It may have ended already.
	defer kill()
	defer time.AfterFunc(3*time.Minute, kill).Stop()
	lines, next := bufio.NewScanner(output), 26
	readUpTo := func(last int) {
		t.Helper()
		for ; next <= last; next++ {
			if !lines.Scan() || lines.Text() != strconv.Itoa(next) {
				t.Fatalf("got the line %q, want %d", lines.Text(), next)
			}
		}
	}
	readUpTo(30)
	p.printNumbers("counter", 31, 3000) // More than a page.
	readUpTo(3000)

	address := []string{"--apiserver-addr", strings.TrimPrefix(p.APIServer, "http://")}
	p.printNumbers("counter", 3001, 4000) // These are still on their way at the stop.
	testkit.Must(t, p.Stop())
	p = startBundle(t, p.dataDir, address...)
	p.printNumbers("counter", 4001, 5000)
	readUpTo(5000)

	p.Kill()
	p = startBundle(t, p.dataDir, address...)
	p.printNumbers("counter", 5001, 5010)
	readUpTo(5010)

	testkit.Must(t, follower.Process.Signal(os.Interrupt))
	if lines.Scan() {
		t.Errorf("it went on with %q", lines.Text())
	}
	_ = follower.Wait() // Its status is that of an interruption.
}
