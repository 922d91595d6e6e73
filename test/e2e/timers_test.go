package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// timerRun is a call of testdata/timer.js, which lasts until end is closed.
type timerRun struct {
	due, id string
	end     chan struct{}
}

// startWithNoTimer returns a platform that has testdata/timer.js as the function job.
func startWithNoTimer(t *testing.T) *platform {
	p := start(t, "--apiserver", "--poolmgr", "--router", "--storage")
	p.fission("fn", "create", "--name", "job", "--env", "node", "--code", "testdata/timer.js", "--requestsperpod", "100", "--fntimeout", "600")
	return p
}

func (p *platform) startTimer() *platform {
	return startBundle(p.t, newDataDir(p.t), "--timer", "--apiserver-url", p.APIServer, "--router-url", p.Internal,
		"--token-file", filepath.Join(p.dataDir, "role-token"))
}

func (p *platform) timeTriggers() client.Collection[*types.TimeTrigger] {
	resources, err := client.New(client.Config{URL: p.APIServer, Token: p.Token})
	testkit.Must(p.t, err)
	return resources.TimeTriggers("default")
}

func (p *platform) createTimer(name string, flags ...string) (next func() timerRun) {
	subpath, next := p.timerRuns()
	p.fission(append([]string{"timer", "create", "--name", name, "--function", "job", "--subpath", subpath}, flags...)...)
	return next
}

// timerRuns follows the timer that is given the subpath, and fails the test if a run comes twice.
func (p *platform) timerRuns() (subpath string, next func() timerRun) {
	runs := make(chan timerRun, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		run := timerRun{r.FormValue("due"), r.FormValue("id"), make(chan struct{})}
		runs <- run
		select {
		case <-run.end:
		case <-p.t.Context().Done():
		}
	}))
	p.t.Cleanup(server.Close)
	seen := map[string]bool{}
	return "/?to=" + server.URL, func() (run timerRun) {
		p.t.Helper()
		select {
		case run = <-runs:
		case <-time.After(time.Minute):
			p.t.Fatal("the timer does not fire")
		}
		if seen[run.due] || seen[run.id] {
			p.t.Fatalf("the timer has fired twice for %s, as %s", run.due, run.id)
		}
		seen[run.due], seen[run.id] = true, true
		return run
	}
}

func TestTimersShareTheirWorkAndSurviveAKill(t *testing.T) {
	t.Parallel()
	p := startWithNoTimer(t)

	// This timer has the claim, since it is alone. The run then stays the trigger's only one.
	doomed := p.startTimer()
	nextHeld := p.createTimer("held", "--cron", "@every 1s", "--overlap", "skip")
	cutShort := nextHeld()
	p.fission("timer", "update", "--name", "held", "--cron", "@every 1000h")

	p.startTimer()
	p.startTimer()
	next := p.createTimer("shared", "--cron", "@every 2s")
	close(next().end)
	foretold := strings.Fields(p.fission("timer", "showschedule", "--name", "shared", "--round", "200"))
	for compared := 0; compared < 4; {
		run := next()
		if close(run.end); run.due <= foretold[2] { // That is the time at which it was asked.
			continue
		}
		if !slices.Contains(foretold, run.due) {
			t.Errorf("showschedule did not give %s", run.due)
		}
		if compared++; compared == 1 {
			doomed.Kill()
		}
	}
	p.fission("timer", "delete", "--name", "shared")

	// The others report what it left, and do not repeat it.
	testkit.Eventually(t, func() error {
		held, err := p.timeTriggers().Get(t.Context(), "held")
		testkit.Must(t, err)
		if last := held.Status.LastError; last == nil || last.ID != cutShort.id || !strings.Contains(last.Message, "a timer died") {
			return fmt.Errorf("the last error is %+v", last)
		}
		return nil
	})
	p.fission("timer", "update", "--name", "held", "--cron", "@every 1s")
	nextHeld()
}

func TestATimerThatStartsLateCatchesUp(t *testing.T) {
	t.Parallel()
	p := startWithNoTimer(t)
	subpath, next := p.timerRuns()
	created, err := p.timeTriggers().Create(t.Context(), &types.TimeTrigger{
		ObjectMeta: metav1.ObjectMeta{Name: "early"},
		Spec:       types.TimeTriggerSpec{Cron: "@every 3s", FunctionReference: types.FunctionReference{Name: "job"}, Subpath: subpath},
	})
	testkit.Must(t, err)
	testkit.Eventually(t, func() error {
		if time.Since(created.CreationTimestamp.Time) < 6*time.Second {
			return errors.New("it has not missed two times yet")
		}
		return nil
	})
	p.startTimer()
	run := next()
	trigger, err := p.timeTriggers().Get(t.Context(), "early")
	testkit.Must(t, err)
	first := created.CreationTimestamp.Add(3 * time.Second).UTC().Format(time.RFC3339)
	if last := trigger.Status.LastError; last == nil || !strings.Contains(last.Message, "from "+first+" until before "+run.due) {
		t.Errorf("the run of %s came first, and the last error is %+v", run.due, last)
	}
}
