package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// writeEdition writes a function that runs a statement as it loads, and answers with its edition.
func writeEdition(t *testing.T, edition int, onLoad string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "edition.mjs")
	code := fmt.Sprintf("%s;\nexport default async (context) => ({ status: 200, body: '%d' });\n", onLoad, edition)
	testkit.Must(t, os.WriteFile(file, []byte(code), 0o600))
	return file
}

// awaitGate is a statement that holds a load at a gate.
func awaitGate(g *gate) string {
	return fmt.Sprintf("await fetch('%s/?pid=' + process.pid)", strings.TrimSuffix(strings.TrimPrefix(g.query, "gate="), "&"))
}

func TestNoRequestFailsWhileAFunctionIsUpdated(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.fission("fn", "create", "--name", "f", "--env", "node", "--code", writeEdition(t, 1, ""), "--url", "/f", "--concurrency", "3")
	var live, calls atomic.Int64
	var done atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer done.Store(true)
	for range 8 {
		callers.Go(func() {
			for !done.Load() {
				least := live.Load()
				var edition int64
				answer := get(p.Router + "/f")
				if _, err := fmt.Sscan(answer.body, &edition); err != nil || answer.status != http.StatusOK || edition < least {
					t.Errorf("after edition %d was live: %+v", least, answer)
					return
				}
				calls.Add(1)
			}
		})
	}
	for edition := 2; edition <= 5 && !t.Failed(); edition++ {
		if _, err := p.Fission("fn", "update", "--name", "f", "--code", writeEdition(t, 0, "throw new Error('bad')")); err == nil {
			t.Error("code that does not load was taken")
		}
		p.fission("fn", "update", "--name", "f", "--code", writeEdition(t, edition, ""))
		live.Store(int64(edition))
		enough := calls.Load() + 50
		testkit.Eventually(t, func() error {
			if calls.Load() < enough && !t.Failed() {
				return fmt.Errorf("edition %d has had too few calls", edition)
			}
			return nil
		})
	}
}

func TestTheOldCodeServesWhileAnUpdateLoadsAndALaterOneOvertakesIt(t *testing.T) {
	t.Parallel()
	p, gate := start(t), newGate(t)
	p.fission("fn", "create", "--name", "f", "--env", "node", "--code", writeEdition(t, 1, ""), "--url", "/f")
	slow, ended := writeEdition(t, 2, awaitGate(gate)), make(chan error, 1)
	go func() {
		_, err := p.Fission("fn", "update", "--name", "f", "--code", slow)
		ended <- err
	}()
	gate.await(1)
	if answer := get(p.Router + "/f"); answer.body != "1" || len(ended) > 0 {
		t.Fatalf("while the update loads: %+v; commands that have ended: %d", answer, len(ended))
	}
	p.fission("fn", "update", "--name", "f", "--code", writeEdition(t, 3, ""))
	p.awaitInstances("f", 1)
	testkit.Must(t, <-ended)
	if answer, versions := get(p.Router+"/f"), p.fission("fn", "versions", "--name", "f", "-o", "json"); answer.body != "3" || strings.Count(versions, `"sequence"`) != 2 {
		t.Errorf("got %+v, and the versions %s", answer, versions)
	}
}

func TestASharedChangeLoadsAFewFunctionsAtOnceAndLeavesNoInstances(t *testing.T) {
	t.Parallel()
	const functions, atOnce = 6, 4
	p, gate := start(t), newGate(t)
	p.fission("secret", "create", "--name", "shared", "--from-literal", "a=1")
	for i := range functions {
		p.fission("fn", "create", "--name", fmt.Sprint("f", i), "--env", "node", "--code", writeEdition(t, 1, awaitGate(gate)), "--secret", "shared")
	}
	ended := make(chan error, 1)
	go func() {
		_, err := p.Fission("secret", "update", "--name", "shared", "--from-literal", "a=2")
		ended <- err
	}()
	gate.await(atOnce)
	loading := 0
	for i := range functions {
		for _, instance := range p.instances(fmt.Sprint("f", i)) {
			if instance.State == wire.InstanceLoading {
				loading++
			}
		}
	}
	waiting := slices.IndexFunc([]int{0, 1, 2, 3, 4, 5}, func(i int) bool { return len(p.instances(fmt.Sprint("f", i))) == 0 })
	edited := make(chan error, 1)
	go func() {
		_, err := p.Fission("fn", "update", "--name", fmt.Sprint("f", waiting), "--fntimeout", "9", "--idletimeout", "0")
		edited <- err
	}()
	gate.await(1) // It does not wait for the others.
	if gate.open(); loading != atOnce {
		t.Errorf("%d functions load at once, not %d", loading, atOnce)
	}
	testkit.Must(t, errors.Join(<-ended, <-edited))
	gate.await(functions - atOnce - 1)
	for i := range functions {
		p.awaitInstances(fmt.Sprint("f", i), 0)
	}
}

func TestAnUpdateWithNoRoomToLoadSaysSo(t *testing.T) {
	t.Parallel()
	p := start(t, "--max-instances", "1")
	p.fission("fn", "create", "--name", "f", "--env", "node", "--code", writeEdition(t, 1, ""), "--url", "/f")
	get(p.Router + "/f")
	p.fission("fn", "update", "--name", "f", "--code", writeEdition(t, 2, "")) // The idle instance makes room.
	p.fission("fn", "update", "--name", "f", "--minscale", "1")
	_, err := p.Fission("fn", "update", "--name", "f", "--code", writeEdition(t, 3, ""))
	if answer := get(p.Router + "/f"); err == nil || !strings.Contains(err.Error(), "--max-instances") || answer.body != "2" {
		t.Errorf("got %v, and %+v", err, answer)
	}
}
