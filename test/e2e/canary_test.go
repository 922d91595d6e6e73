package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// awaitRollout returns the canary's progress once it is as wanted.
func (p *platform) awaitRollout(name string, wanted func(*types.CanaryRollout) bool) *types.CanaryRollout {
	p.t.Helper()
	var canary types.CanaryConfig
	testkit.Eventually(p.t, func() error {
		canary = types.CanaryConfig{}
		testkit.Must(p.t, json.Unmarshal([]byte(p.fission("canary", "get", "--name", name, "-o", "json")), &canary))
		if r := canary.Status.Rollout; r == nil || !wanted(r) {
			return fmt.Errorf("the rollout is at %+v", r)
		}
		return nil
	})
	return canary.Status.Rollout
}

func TestARolloutGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	p := start(t)
	code := filepath.Join(t.TempDir(), "failing.js")
	testkit.Must(t, os.WriteFile(code, []byte("module.exports = async () => ({ status: 500 });"), 0o600))
	p.deploy("old")
	p.fission("fn", "create", "--name", "new", "--env", "node", "--code", code)
	p.fission("route", "create", "--name", "shop", "--url", "/shop", "--function", "old")
	p.fission("canary", "create", "--name", "c", "--httptrigger", "shop", "--oldfn", "old", "--newfn", "new", "--step", "60", "--increment-interval", "2h")
	fail := func(times int) {
		testkit.Eventually(t, func() error {
			if get(p.Router+"/shop").status == 500 {
				times--
			}
			if times > 0 {
				return fmt.Errorf("%d more calls must reach the new function", times)
			}
			return nil
		})
	}
	fail(3) // One too few to be sure.
	before := p.awaitRollout("c", func(r *types.CanaryRollout) bool { return r.Failures == 3 })

	p.Kill()
	p = startBundle(t, p.dataDir)
	testkit.Same(t, "the rollout", p.awaitRollout("c", func(*types.CanaryRollout) bool { return true }), before)
	fail(1)
	if _, err := p.Fission("canary", "wait", "--name", "c", "--timeout", "30s"); !strings.Contains(fmt.Sprint(err), "4 of 4 calls to new failed at weight 60%") {
		t.Fatalf("the wait ended with: %v", err)
	}
	testkit.Eventually(t, func() error {
		if !strings.Contains(p.Output(), "canary failed") || !strings.Contains(get(p.Internal+"/metrics").body, `fission_canary_rollouts_total{result="failed"} 1`) {
			return fmt.Errorf("the rollback is not both logged and counted:\n%s", p.Output())
		}
		return nil
	})
}
