package goenv

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestOnlyTheBuildThatFillsTheCacheHoldsUpOthers(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	use := func(log io.Writer) func() {
		release, err := (&build{variables: []string{"FISSION_BUILD_CACHE=" + root}, log: log}).useCache()
		if err != nil {
			t.Error(err)
		}
		return release
	}
	releaseFirst := use(io.Discard)

	said, log := io.Pipe()
	second := make(chan func(), 1)
	go func() {
		second <- use(log)
		_ = log.Close()
	}()
	lines := bufio.NewScanner(said)
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "Waiting") {
		t.Fatalf("the second build said %q, and did not wait", lines.Text())
	}
	testkit.Must(t, os.Mkdir(filepath.Join(root, "go-build"), 0o700))
	releaseFirst()
	if lines.Scan() {
		t.Fatalf("with the cache filled, it said %q", lines.Text())
	}
	defer (<-second)()
	use(io.Discard)() // The second is still running, and must not be waited for.
}
